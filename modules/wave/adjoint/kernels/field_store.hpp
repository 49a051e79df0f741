// Snapshots of the forward field, and checkpoints from which to make them again, on the device.
#pragma once

#include <memory>

#include "modules/wave/adjoint/method/scheme.hpp"

namespace seiche::wave::adjoint {

/// What is held at once. Snapshots are made in batches that end with the last one.
struct StorePlan {
  std::int64_t snapshots = 0;
  /// Whether they have 16 bits a value, and not 32.
  bool compressed = false;
  std::int64_t checkpoints = 0;
};

/// The bytes of that plan.
double bytes_for(const StorePlan& plan, double snapshot_values, double checkpoint_bytes);

/// Its memory lasts from one event to the next.
class FieldStore {
 public:
  FieldStore();
  FieldStore(const FieldStore&) = delete;
  FieldStore& operator=(const FieldStore&) = delete;
  ~FieldStore();

  double bytes_held() const;
  /// Forgets what it holds.
  void arrange(const StorePlan& plan, const SnapshotShape& shape, std::size_t checkpoint_bytes);

  void keep(std::int64_t slot, Shot& shot);
  /// On the device, until the next call.
  const float* snapshot(std::int64_t slot);

  void save(std::int64_t checkpoint, Shot& shot);
  void restore(std::int64_t checkpoint, Shot& shot);

 private:
  struct Arrays;
  std::unique_ptr<Arrays> arrays_;
};

}  // namespace seiche::wave::adjoint
