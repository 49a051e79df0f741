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

  const AirFlow& at(const Mesh& mesh, double time) override {
    const std::vector<WindRecord>& records = all_->records;
    const auto next =
        std::partition_point(records.begin() + 1, records.end() - 1,
                             [&](const WindRecord& record) { return record.time <= time; });
    const WindRecord& before = next[-1];
    const double seconds = next->time - before.time;
    if (&*next != held_) {
      if (held_ == nullptr) expect_records();
      const bool onward = &before == held_;
      const bool backward = &*next + 1 == held_;
      if (onward || backward) std::swap(earlier_, later_);
      if (!onward) load_record(mesh, before, earlier_);
      if (!backward) load_record(mesh, *next, later_);
      balance_.correct(mesh, earlier_, later_, seconds);
      held_ = &*next;
    }
    const double share = (time - before.time) / seconds;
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

  void load_record(const Mesh& mesh, const WindRecord& record, const AirFlow& flow) {
    const auto* const gridded = std::get_if<GriddedWinds>(&all_->winds);
    const Profiles& winds = gridded != nullptr
                                ? regrid(mesh, *gridded, record, flow.surface_pressure)
                                : evaluate(mesh, record.time, flow.surface_pressure);
    set_fluxes(winds, middle_, thickness_, flow);
    if (gridded != nullptr && gridded->eastward.grid.levels.size() > 1 &&
        gridded->balance_at_ground)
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
  const WindRecord* held_ = nullptr;  // the one in later_
  AirFlow earlier_;
  AirFlow later_;
  AirFlow now_;
};

}  // namespace

std::shared_ptr<WindsOnMesh> make_recorded_winds(std::shared_ptr<const WindRecords> records,
                                                 ArrayList& list, const SubdomainSizes& n,
                                                 const FieldShape& shape) {
  return std::make_shared<RecordedWinds>(std::move(records), list, n, shape);
}

}  // namespace seiche::transport
