#include "worker/order.hpp"

#include "worker/nvjitlink.hpp"
#include "worker/nvrtc.hpp"

namespace jitcast::worker {

Outcome carry_out(const Order& order) try {
  return order.tool == Tool::Compiler ? run_nvrtc(order) : run_nvjitlink(order);
} catch (const Error& error) {
  return {.code = error.code(), .problem = error.what()};
}

}  // namespace jitcast::worker
