// Handlers of offers, and of the events that answer them.
#pragma once

#include "actors/facade/event_table.h"

namespace allot::facade {

EventTranslator TranslateAccept;
EventTranslator TranslateDecline;
ResultHandler OnOffersAccepted;
ResultHandler OnOffersDeclined;

// Handles the offers, rescinds and inverse offers in `updates`.
void ProcessOfferUpdates(FacadeContext& context, const Parcel<v1::Updates>& updates);
// Declines the offers of frameworks without a scheduler, and suppresses those frameworks.
void DeclineOrphanedOffers(FacadeContext& context);
void DeclineExpiredOffers(FacadeContext& context);

}  // namespace allot::facade
