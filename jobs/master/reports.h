// History and usage, from the database and the tasks that have not ended.
#pragma once

#include "jobs/master/database.h"

namespace allot::jobs {

// The last `request.limit` matches: ended tasks, then running ones, then waiting ones.
History QueryHistory(const HistoryRequest& request, Database& database,
                     std::vector<HistoryEntry> unfinished);

Usage QueryUsage(const UsageRequest& request, Database& database,
                 const std::vector<HistoryEntry>& unfinished);

}  // namespace allot::jobs
