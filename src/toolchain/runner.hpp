#pragma once

#include <functional>

#include "worker/order.hpp"

namespace jitcast {

/// Replies to a question that the order does not. What it throws ends the run, and passes through.
using Replier = std::function<Reply(const Question&)>;

/// Has an order carried out, wherever that is. Throws Error unless the tool gives its verdict.
using Runner = std::function<worker::Outcome(const worker::Order&)>;

}  // namespace jitcast
