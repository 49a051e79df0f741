#include "modules/transport/kernels/column_air.hpp"

#include "core/layout/pack_math.hpp"
#include "modules/transport/method/standard_atmosphere.hpp"

namespace seiche::transport {
namespace {

void put_on_layers(const Profiles& profiles, const Array<Hybrid>& middles,
                   const Array<double>& pressure, const Matrix<double>& values) {
  const int levels = static_cast<int>(values.values.size() / std::max(values.width, 1));
  for_each_item(
      "seiche::transport::weather_on_layers", values.width, KOKKOS_LAMBDA(int place) {
        const int node = min(place, pressure.extent_int(0) - 1);
        for (int level = 0; level < levels; ++level) {
          values(level, place) =
              profiles.at(node, middles(level).at(pressure(node)), pressure(node)).x;
        }
      });
}

void set_standard_temperature(const Array<Hybrid>& middles, const Array<double>& pressure,
                              const Matrix<double>& values) {
  for_each_item(
      "seiche::transport::standard_temperature", values.width, KOKKOS_LAMBDA(int place) {
        const double ground = pressure(min(place, pressure.extent_int(0) - 1));
        for (int level = 0; level < middles.extent_int(0); ++level)
          values(level, place) = temperature_at_pressure(middles(level).at(ground));
      });
}

struct Diffusivity {
  Array<double> heights;
  Array<double> values;
  Blend boundary_layer;
  double turnover_time;

  /// In m²/s, at the height z where the boundary layer's is h.
  SEICHE_INLINE Lanes operator()(const Lanes& z, const Lanes& h) const {
    constexpr double karman = 0.4;
    const Lanes zero{};
    const int count = heights.extent_int(0);
    Lanes given = zero + (values.size() > 0 ? values(0) : 0.0);
    for (int i = 1; i < count; ++i) {
      const double slope = (values(i) - values(i - 1)) / (heights(i) - heights(i - 1));
      given = z > heights(i - 1) ? values(i - 1) + slope * (z - heights(i - 1)) : given;
    }
    if (count > 0) given = z > heights(count - 1) ? zero : given;
    if (!any_lane(z < h)) return given;
    return z < h ? max(given, karman / turnover_time * z * (h - z) * (h - z) / h) : given;
  }
};

void set_interfaces(const Interfaces& interfaces, const Density& air,
                    const Diffusivity& diffusivity) {
  const int nodes = air.surface_pressure.extent_int(0);
  for_each_item(
      "seiche::transport::column_air", interfaces.packs, KOKKOS_LAMBDA(int pack) {
        const Lanes ground = of_nodes(
            pack, nodes, [&](int node) SEICHE_INLINE_LAMBDA { return air.surface_pressure(node); });
        const auto top_of = [&](int level) SEICHE_INLINE_LAMBDA {
          return interfaces.pressures(level).a + interfaces.pressures(level).b * ground;
        };
        const Lanes boundary_layer = diffusivity.boundary_layer.at<Lanes>(0, pack * lanes);
        int level = interfaces.levels - 1;
        int highest_mixed = level;
        Lanes temperature = air.temperature.at<Lanes>(level, pack * lanes);
        Lanes height{};
        interfaces(level, pack) = {height, gravity / gas_constant * top_of(level + 1) / temperature,
                                   Lanes{}};
        for (; level > 0; --level) {
          // The logarithm of the ratio of the layer's pressures is 2 artanh x.
          const Lanes top = top_of(level);
          const Lanes x = (top_of(level + 1) - top) / (top_of(level + 1) + top);
          const Lanes square = x * x;
          height += 2 * gas_constant / gravity * temperature * x *
                    (1 + square * (1.0 / 3 + square * (1.0 / 5 + square * (1.0 / 7))));
          const Lanes above = air.temperature.at<Lanes>(level - 1, pack * lanes);
          const Lanes weight = 2 * gravity / gas_constant * top / (temperature + above);
          Lanes exchange = diffusivity(height, boundary_layer);
          if (any_lane(exchange > 0)) {
            exchange *= 2 * weight * weight / (top_of(level + 1) - top_of(level - 1));
            highest_mixed = level - 1;
          }
          interfaces(level - 1, pack) = {height, weight, exchange};
          temperature = above;
        }
        interfaces.highest_mixed(pack) = highest_mixed;
      });
}

}  // namespace

ColumnAir::Series::Series(ArrayList& list, const SubdomainSizes& n,
                          const std::optional<WeatherField>& source, int levels)
    : field(gridded(source)) {
  const int nodes = ceil_div(n.touched_nodes, lanes) * lanes;
  blend.earlier = blend.later = {list, "weather", levels, nodes};
  if (field != nullptr) {
    regridder.emplace(list, n, field->grid);
    blend.later = {list, "later weather", levels, nodes};
  } else if (source && list.allocates()) {
    Kokkos::deep_copy(blend.earlier.values, std::get<double>(*source));
  }
}

ColumnAir::ColumnAir(ArrayList& list, const SubdomainSizes& n, const Problem& problem,
                     const Layers& layers)
    : problem_(problem),
      temperature_(list, n, problem.temperature, layers.count()),
      boundary_layer_(list, n, problem.mixing.boundary_layer_height, 1),
      precipitation_(list, n, problem.precipitation, 1),
      first_pressure_(list.unset<double>("first surface pressure", n.touched_nodes)),
      profile_heights_(list.copy_of("heights of diffusivities", problem.mixing.heights)),
      profile_diffusivities_(list.copy_of("diffusivities", problem.mixing.diffusivities)) {
  const int packs = ceil_div(n.touched_nodes, lanes);
  interfaces_ = {list.unset<Interface>("interfaces", std::size_t{1} * packs * layers.count()),
                 list.copy_of("pressures of interfaces", layers.interfaces),
                 list.unset<int>("highest mixed layers", packs), packs, layers.count()};
  density_.middles = list.copy_of("layer middles", layers.middles());
}

void ColumnAir::blend(Series& series, const Mesh& mesh, RecordSpan span) {
  auto& [earlier, later] = series.records;
  if (earlier != span.earlier && (later == span.earlier || earlier == span.later)) {
    std::swap(earlier, later);
    std::swap(series.blend.earlier, series.blend.later);
  }
  const auto hold = [&](int record, int& held, const Matrix<double>& values) {
    if (held == record) return;
    put_on_layers(
        series.regridder.value().read(mesh, *series.field, record, Regridder::Component::scalar),
        density_.middles, first_pressure_, values);
    held = record;
  };
  hold(span.earlier, earlier, series.blend.earlier);
  if (span.share > 0) hold(span.later, later, series.blend.later);
  series.blend.share = span.share;
}

void ColumnAir::read(const Mesh& mesh, double time) {
  for (Series* const series : {&temperature_, &boundary_layer_}) {
    if (series->field != nullptr) blend(*series, mesh, records_around(*series->field, time));
  }
}

void ColumnAir::update(const Mesh& mesh, const Air& air, double time) {
  if (!std::exchange(started_, true)) {
    Kokkos::deep_copy(first_pressure_, air.surface_pressure);
    if (!problem_.temperature)
      set_standard_temperature(density_.middles, first_pressure_, temperature_.blend.earlier);
    for (Series* const series : {&temperature_, &boundary_layer_, &precipitation_}) {
      if (series->field == nullptr) continue;
      series->regridder.value().expect(*series->field,
                                       records_during(*series->field, problem_.duration),
                                       Regridder::Component::scalar);
    }
  }
  read(mesh, time);
  density_.surface_pressure = air.surface_pressure;
  density_.temperature = temperature_.blend;
  set_interfaces(interfaces_, density_,
                 {profile_heights_, profile_diffusivities_, boundary_layer_.blend,
                  problem_.mixing.turnover_time});
}

Blend ColumnAir::precipitation(const Mesh& mesh, double time) {
  if (precipitation_.field != nullptr) {
    const int record = records_around(*precipitation_.field, time).earlier;
    blend(precipitation_, mesh, {record, record, 0});
  }
  return precipitation_.blend;
}

}  // namespace seiche::transport
