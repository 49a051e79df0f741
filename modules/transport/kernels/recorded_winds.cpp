// Winds between two records, linear in time. The mass fluxes F = v Δp are interpolated rather than
// the velocities, so that the pressure fixer's balance holds throughout:
//   F(t) = F₀ + (t - t₀) / (t₁ - t₀) (F₁ - F₀).
#include <algorithm>

#include "modules/transport/kernels/flux_balance.hpp"
#include "modules/transport/kernels/regridder.hpp"
#include "modules/transport/method/wind_records.hpp"

namespace seiche::transport {
namespace {

void set_pressure(const Profiles& regridded, bool logarithmic, const Array<double>& pressure) {
  for_each_item(
      "seiche::transport::surface_pressure", pressure.extent_int(0), KOKKOS_LAMBDA(int node) {
        pressure(node) =
            logarithmic ? std::exp(regridded.values(0, node).x) : regridded.values(0, node).x;
      });
}

/// From the winds in the middle of each layer.
void set_fluxes(const Profiles& winds, const Array<Hybrid>& middle, const Array<Hybrid>& thickness,
                const AirFlow& flow) {
  const Field flux = flow.flux;
  const auto pressure = flow.surface_pressure;
  for_each_item(
      "seiche::transport::mass_fluxes", pressure.extent_int(0), KOKKOS_LAMBDA(int node) {
        const double surface = pressure(node);
        for (int level = 0; level < middle.extent_int(0); ++level) {
          store_vector(
              &flux(level, node),
              thickness(level).at(surface) * winds.at(node, middle(level).at(surface), surface),
              flux.shape().packed_levels);
        }
      });
}

/// Collective.
double fastest_wind(const Mesh& mesh, const Array<Hybrid>& thickness, const AirFlow& flow) {
  const Field flux = flow.flux;
  const auto pressure = flow.surface_pressure;
  double fastest = 0;
  Kokkos::parallel_reduce(
      "seiche::transport::fastest_wind", mesh.subdomain.owned_nodes,
      KOKKOS_LAMBDA(int node, double& largest) {
        for (int level = 0; level < thickness.extent_int(0); ++level) {
          largest = max(largest, norm(load_vector(&flux(level, node), flux.shape().packed_levels)) /
                                     thickness(level).at(pressure(node)));
        }
      },
      Kokkos::Max<double>(fastest));
  return mesh.comm.max(std::max(fastest, 0.0));
}

/// One record on the mesh.
struct HeldRecord : AirFlow {
  using AirFlow::AirFlow;

  const WindRecord* record = nullptr;
  double top_speed = 0;
  bool is_fresh = false;  // not yet balanced at the ground
};

template <class T>
void blend(const Array<T>& first, const Array<T>& second, double share, const Array<T>& result) {
  const auto* const a = reinterpret_cast<const double*>(first.data());
  const auto* const b = reinterpret_cast<const double*>(second.data());
  auto* const out = reinterpret_cast<double*>(result.data());
  for_each_index(
      "seiche::transport::blend_winds", result.size() * lanes_in<T, double>,
      KOKKOS_LAMBDA(std::int64_t i) { out[i] = a[i] + share * (b[i] - a[i]); });
}

class RecordedWinds : public WindsOnMesh {
 public:
  RecordedWinds(std::shared_ptr<const WindRecords> all, ArrayList& list, const SubdomainSizes& n,
                const FieldShape& shape)
      : all_(std::move(all)),
        middle_(list.copy_of("layer middles", all_->layers.middles())),
        thickness_(list.copy_of("layers", all_->layers.thicknesses())),
        balance_(list, n),
        earlier_(list, n, shape),
        later_(list, n, shape),
        now_(list, n, shape) {
    if (const auto* const gridded = std::get_if<GriddedWinds>(&all_->winds)) {
      wind_regridder_.emplace(list, n, gridded->eastward.grid);
      const auto* const pressure = std::get_if<GriddedField>(&gridded->surface_pressure);
      if (pressure != nullptr) pressure_regridder_.emplace(list, n, pressure->grid);
    } else {
      sampled_ = {{list, "sampled winds", shape.levels, n.touched_nodes}, middle_};
    }
  }

  double read(const Mesh& mesh, double time) override {
    const std::vector<WindRecord>& records = all_->records;
    const WindRecord* const next =
        &*std::partition_point(records.begin() + 1, records.end() - 1,
                               [&](const WindRecord& record) { return record.time <= time; });
    if (!std::exchange(started_, true)) expect_records();
    if (later_.record == next - 1 || earlier_.record == next) std::swap(earlier_, later_);
    hold(mesh, next[-1], earlier_);
    hold(mesh, *next, later_);
    return std::max(earlier_.top_speed, later_.top_speed);
  }

  const AirFlow& at(const Mesh& mesh, double time) override {
    read(mesh, time);
    const double seconds = later_.record->time - earlier_.record->time;
    if (earlier_.is_fresh || later_.is_fresh) {
      balance_at_ground(mesh, earlier_);
      balance_at_ground(mesh, later_);
      balance_.correct(mesh, earlier_, later_, seconds);
    }
    const double share = (time - earlier_.record->time) / seconds;
    blend(earlier_.flux.values(), later_.flux.values(), share, now_.flux.values());
    blend(earlier_.surface_pressure, later_.surface_pressure, share, now_.surface_pressure);
    blend(earlier_.correction, later_.correction, share, now_.correction);
    return now_;
  }

 private:
  void expect_records() {
    using Component = Regridder::Component;
    const auto* const winds = std::get_if<GriddedWinds>(&all_->winds);
    if (winds == nullptr) return;
    const auto numbers = [&](int WindRecord::*field) {
      std::vector<int> all;
      all.reserve(all_->records.size());
      for (const WindRecord& record : all_->records) all.push_back(record.*field);
      return all;
    };
    Regridder& regridder = wind_regridder_.value();
    regridder.expect(winds->eastward, numbers(&WindRecord::eastward), Component::eastward);
    regridder.expect(winds->northward, numbers(&WindRecord::northward), Component::northward);
    if (!pressure_regridder_) return;
    pressure_regridder_->expect(std::get<GriddedField>(winds->surface_pressure),
                                numbers(&WindRecord::pressure), Component::scalar);
  }

  void hold(const Mesh& mesh, const WindRecord& record, HeldRecord& flow) {
    if (flow.record == &record) return;
    flow.record = nullptr;  // should the reading fail
    const auto* const gridded = std::get_if<GriddedWinds>(&all_->winds);
    const Profiles& winds = gridded != nullptr
                                ? regrid(mesh, *gridded, record, flow.surface_pressure)
                                : evaluate(mesh, record.time, flow.surface_pressure);
    set_fluxes(winds, middle_, thickness_, flow);
    flow.record = &record;
    flow.top_speed = fastest_wind(mesh, thickness_, flow);
    flow.is_fresh = true;
  }

  void balance_at_ground(const Mesh& mesh, HeldRecord& flow) {
    const auto* const gridded = std::get_if<GriddedWinds>(&all_->winds);
    if (std::exchange(flow.is_fresh, false) && gridded != nullptr &&
        gridded->eastward.grid.levels.size() > 1 && gridded->balance_at_ground)
      balance_.turn_at_ground(mesh, flow, gridded->eastward.grid.levels.back(), thickness_);
  }

  const Profiles& regrid(const Mesh& mesh, const GriddedWinds& winds, const WindRecord& record,
                         const Array<double>& pressure) {
    using Component = Regridder::Component;
    if (pressure_regridder_) {
      const auto& field = std::get<GriddedField>(winds.surface_pressure);
      set_pressure(pressure_regridder_->read(mesh, field, record.pressure, Component::scalar),
                   winds.logarithmic_pressure, pressure);
    } else {
      Kokkos::deep_copy(pressure, std::get<double>(winds.surface_pressure));
    }
    Regridder& regridder = wind_regridder_.value();
    regridder.read(mesh, winds.eastward, record.eastward, Component::eastward);
    return regridder.read(mesh, winds.northward, record.northward, Component::northward);
  }

  const Profiles& evaluate(const Mesh& mesh, double time, const Array<double>& pressure) {
    collectively(mesh.comm, [&] {
      const WindSample sample = sample_winds(std::get<WindFunction>(all_->winds), all_->layers,
                                             mesh.subdomain.positions, time);
      copy_to_device(pressure, sample.surface_pressure);
      copy_to_device(sampled_.values.values, sample.velocity);
    });
    return sampled_;
  }

  std::shared_ptr<const WindRecords> all_;
  Array<Hybrid> middle_;
  Array<Hybrid> thickness_;
  std::optional<Regridder> wind_regridder_;
  std::optional<Regridder> pressure_regridder_;
  Profiles sampled_;  // of a function
  FluxBalance balance_;
  bool started_ = false;
  HeldRecord earlier_;
  HeldRecord later_;
  AirFlow now_;
};

}  // namespace

std::shared_ptr<WindsOnMesh> make_recorded_winds(std::shared_ptr<const WindRecords> records,
                                                 ArrayList& list, const SubdomainSizes& n,
                                                 const FieldShape& shape) {
  return std::make_shared<RecordedWinds>(std::move(records), list, n, shape);
}

}  // namespace seiche::transport
