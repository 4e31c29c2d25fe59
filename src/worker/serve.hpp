#pragma once

namespace jitcast::worker {

/// Carries out the orders on standard input, until that closes or none has come for a while.
void serve();

}  // namespace jitcast::worker
