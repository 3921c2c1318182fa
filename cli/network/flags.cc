#include "cli/network/flags.h"

#include <allot/translate.h>

#include <iostream>

#include "base/status.h"

namespace allot::cli {

absl::StatusOr<MasterAddress> ToAddress(const AddressFlags& flags) {
  MasterAddress address;
  if (!flags.socket.empty()) address.socket = flags.socket;
  if (flags.tcp.empty()) return address;
  ALLOT_ASSIGN_OR_RETURN(tcp, ParseHostPort(flags.tcp));
  address.tls = {tcp, {flags.ca, flags.cert, flags.key}};
  return address;
}

absl::StatusOr<Duration> FlagToDuration(absl::string_view flag, double seconds) {
  const absl::StatusOr<Duration> duration = ToDuration(seconds);
  if (!duration.ok()) return InvalidArgumentError(flag, ": ", duration.status().message());
  return *duration;
}

int ReportError(const absl::Status& error, int exit_status) {
  std::cerr << "allot: " << error.message() << "\n";
  return exit_status;
}

}  // namespace allot::cli
