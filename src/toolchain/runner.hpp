#pragma once

#include <functional>

#include "worker/order.hpp"

namespace jitcast {

/// Has an order carried out, wherever that is. Throws Error unless the tool gives its verdict.
using Runner = std::function<worker::Outcome(const worker::Order&)>;

}  // namespace jitcast
