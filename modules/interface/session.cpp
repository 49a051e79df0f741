#include "modules/interface/session.hpp"

#include <array>
#include <cstdio>
#include <memory>
#include <new>
#include <optional>

#include "core/base/error.hpp"
#include "core/layout/device.hpp"
#include "core/layout/float_traps.hpp"
#include "core/parallel/host_program.hpp"
#include "modules/interface/seiche.h"

namespace seiche::interface {
namespace {

static_assert(seiche_system_error == static_cast<int>(ExitStatus::other) &&
              seiche_bad_input == static_cast<int>(ExitStatus::bad_input) &&
              seiche_run_failed == static_cast<int>(ExitStatus::run_failed));

// Plain values, so that nothing runs at exit if the model ends without seiche_stop.
std::optional<Communicator> own_comm;
DeviceSession* device_session = nullptr;
bool has_started = false;
std::array<char, 2048> latest_message{};

int record(int status, const char* message) noexcept {
  std::snprintf(latest_message.data(), latest_message.size(), "%s", message);
  return status;
}

template <class Work>
int guarded(const Work& work) noexcept {
  const HeldFloatTraps held;
  try {
    work();
    return record(seiche_success, "");
  } catch (const Error& error) {
    return record(static_cast<int>(error.status()), error.what());
  } catch (const std::bad_alloc&) {
    return record(seiche_system_error, "out of memory");
  } catch (const std::exception& error) {
    return record(seiche_system_error, error.what());
  } catch (...) {
    return record(seiche_system_error, "an unknown error");
  }
}

void start_session(int handle) {
  require_running_mpi();
  if (has_started) {
    throw InputError("seiche_start may be called only once in a program");
  }
  own_comm = borrow_communicator(handle);
  const Placement placement = find_placement(*own_comm);
  std::unique_ptr<DeviceSession> device;
  has_started = true;  // Kokkos starts only once, even if this fails
  collectively(*own_comm, [&] { device = std::make_unique<DeviceSession>(placement); });
  device_session = device.release();
}

void stop_session() {
  delete device_session;
  device_session = nullptr;
  return_communicator(*own_comm);
}

}  // namespace

int in_session(const std::function<void(const Communicator&)>& work) noexcept {
  return guarded([&] {
    require_running_mpi();
    if (device_session == nullptr) {
      throw InputError("Seiche works only between seiche_start and seiche_stop");
    }
    work(*own_comm);
  });
}

}  // namespace seiche::interface

int seiche_start(int communicator) {
  return seiche::interface::guarded([&] { seiche::interface::start_session(communicator); });
}

int seiche_stop() {
  return seiche::interface::in_session([](const auto&) { seiche::interface::stop_session(); });
}

const char* seiche_message() { return seiche::interface::latest_message.data(); }
