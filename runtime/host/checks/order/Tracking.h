// Whether the order of work is being followed at all.

#ifndef CUCHECK_HOST_CHECKS_ORDER_TRACKING_H
#define CUCHECK_HOST_CHECKS_ORDER_TRACKING_H

#include <atomic>

namespace cucheck::order {

inline std::atomic<bool> Tracking{false};

/// True once a module that is checked for races has been loaded.
inline bool isTracked() { return Tracking.load(std::memory_order_relaxed); }

} // namespace cucheck::order

#endif
