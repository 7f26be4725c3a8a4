// Up to SimGrid 3.19, messages had no tag, and a wait or a test named no request. A line does not always show
// which it is: "send 1 8 0" was 8 doubles, and is now no bytes with the tag 8.
#pragma once

#include "formats/simgrid/rank_texts.hpp"

namespace foresim::formats::simgrid {

// True if the first ranks' first lines show the old form, and none shows today's.
bool lacks_tags(const RankTexts& texts);

}  // namespace foresim::formats::simgrid
