#pragma once

#include "worker/order.hpp"

namespace jitcast {

/// The last resort, where no worker can start: runs the tool in this process, one order at a time. Nothing
/// can stop it, and its crash is the host's. Thread-safe. Throws Error.
worker::Outcome run_in_host(const worker::Order& order);

}  // namespace jitcast
