// The model within a box: its averages for elements, and its detail in a few columns.
#include <numeric>

#include "modules/wave/box/survey.hpp"

namespace seiche::wave {
namespace {

/// The number of each volume's rule, by the volume's number.
std::map<int, int> rules_in(const MeshedBox& box, const std::vector<MaterialRule>& rules) {
  std::set<int> volumes;
  for (const Horizon& horizon : box.horizons) volumes.insert(horizon.volume);
  std::map<int, int> found = rules_of_volumes(volumes, {}, rules);
  for (const auto& [volume, rule] : found) {
    if (rule >= 0) continue;
    throw InputError("the box: volume {} has no material; add a [[material]] with that volume",
                     volume);
  }
  require_named_volumes(volumes, {}, rules, "the box");
  return found;
}

/// Collective. Calls take(k, mean) for each of the `count` pieces that piece(k) gives.
template <class Piece, class Take>
void average_pieces(const Communicator& comm, const MaterialRule& rule, const MeshedBox& box,
                    std::size_t count, const Piece& piece, const Take& take) {
  if (rule.by_height) {
    const Segment line{box.inner.centre().x, box.inner.centre().y, box.inner.low.z, box.highest};
    const earth::DepthModel model = trace_model(comm, rule, {line}, samples_of_lone_line)[0];
    return for_each_item_on_host(count, [&](std::size_t k) {
      MaterialMean mean;
      mean.add(model, piece(k).low, piece(k).high, 1);
      take(k, mean.mean());
    });
  }
  std::vector<std::size_t> starts(count + 1);
  for_each_item_on_host(count, [&](std::size_t k) {
    const Segment s = piece(k);
    starts[k + 1] = box.samples_between(s.low, s.high);
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  auto points = large_vector<Vec3>("the model's samples", starts.back());
  for_each_item_on_host(count, [&](std::size_t k) {
    const Segment s = piece(k);
    const std::size_t parts = starts[k + 1] - starts[k];
    for (std::size_t p = 0; p < parts; ++p)
      points[starts[k] + p] = {s.x, s.y, std::lerp(s.low, s.high, (p + 0.5) / parts)};
  });
  const std::vector<Material> found = sample_rule(comm, rule, points, Coverage::extended);
  for_each_item_on_host(count, [&](std::size_t k) {
    if (starts[k + 1] == starts[k] + 1) return take(k, found[starts[k]]);
    MaterialMean mean;
    for (std::size_t p = starts[k]; p < starts[k + 1]; ++p) mean.add(found[p], 1);
    take(k, mean.mean());
  });
}

}  // namespace

std::vector<Material> materials_along(const Communicator& comm, const Problem& problem,
                                      const MeshedBox& box, const std::vector<Segment>& segments) {
  const std::map<int, int> rules = rules_in(box, problem.materials);
  auto materials = large_vector<Material>("the model's samples", segments.size());
  for (int r = 0; r < std::ssize(problem.materials); ++r) {
    const MaterialRule& rule = problem.materials[r];
    std::vector<std::size_t> served;
    for (std::size_t i = 0; i < segments.size(); ++i) {
      if (rules.size() == 1 ? rules.begin()->second == r : rules.at(segments[i].volume) == r)
        served.push_back(i);
    }
    if (!rule.sample) {
      for (const std::size_t i : served) materials[i] = rule.material;
      continue;
    }
    const auto piece = [&](std::size_t k) {
      const Segment& s = segments[served[k]];
      const double floor = std::nextafter(box.inner.low.z, box.highest);
      return Segment{std::clamp(s.x, box.inner.low.x, box.inner.high.x),
                     std::clamp(s.y, box.inner.low.y, box.inner.high.y),
                     std::clamp(s.low, floor, box.highest), std::clamp(s.high, floor, box.highest)};
    };
    average_pieces(comm, rule, box, served.size(), piece,
                   [&](std::size_t k, const Material& mean) { materials[served[k]] = mean; });
    const auto check = [&](std::size_t k, ErrorTally& impossible) {
      const auto place = [&] {
        const Segment s = piece(k);
        return "the element at " + to_string(Vec3{s.x, s.y, (s.low + s.high) / 2});
      };
      check_material(rule, materials[served[k]], std::ref(place), impossible);
    };
    ErrorTally::among(served.size(), check).refuse(comm, material_remedy);
  }
  return materials;
}

void require_coverage(const Communicator& comm, const Problem& problem, const MeshedBox& box,
                      double margin) {
  constexpr int across = 9;
  const std::map<int, int> rules = rules_in(box, problem.materials);
  const Vec3 extent = box.inner.high - box.inner.low;
  // The lattice's outermost points lie half a part inside what it covers.
  const auto widening = [&](double length) {
    const double inset = std::min(margin, length / 4);
    return (length - 2 * inset) / (across - 1) / 2 - inset;
  };
  const std::vector<Vec3> columns =
      lattice_over(box.inner.widened({widening(extent.x), widening(extent.y), 0}), across);
  const Relief relief(comm, box, columns);
  for (int r = 0; r < std::ssize(problem.materials); ++r) {
    std::vector<Vec3> points;
    for (std::size_t h = 1; h < box.horizons.size() && comm.is_root(); ++h) {
      for (std::size_t c = 0; c < columns.size() && rules.at(box.horizons[h].volume) == r; ++c) {
        const double low = relief.horizon(c, h - 1);
        const double high = relief.horizon(c, h);
        const double inset = std::min(margin, (high - low) / 4);
        points.push_back({columns[c].x, columns[c].y, high - inset});
        points.push_back({columns[c].x, columns[c].y, low + inset});
      }
    }
    sample_rule(comm, problem.materials[r], points, Coverage::required);
  }
}

Boreholes drill(const Communicator& comm, const Problem& problem, const MeshedBox& box) {
  const std::map<int, int> rules = rules_in(box, problem.materials);
  Boreholes boreholes{lattice_over(box.inner, box.level ? 1 : 5), {}};
  boreholes.models.resize(boreholes.places.size());
  const Relief relief(comm, box, boreholes.places);
  for (std::size_t h = box.horizons.size() - 1; h > 0; --h) {
    const MaterialRule& rule = problem.materials[rules.at(box.horizons[h].volume)];
    std::vector<Segment> lines;
    for (const Vec3& place : boreholes.places) {
      lines.push_back(
          {place.x, place.y, relief.horizon(lines.size(), h - 1), relief.horizon(lines.size(), h)});
    }
    const int samples = !rule.sample ? 1 : (box.level ? samples_of_lone_line : 1024);
    const std::vector<earth::DepthModel> parts = trace_model(comm, rule, lines, samples);
    for (std::size_t c = 0; c < parts.size(); ++c) {
      std::ranges::copy(parts[c].depths, std::back_inserter(boreholes.models[c].depths));
      std::ranges::copy(parts[c].materials, std::back_inserter(boreholes.models[c].materials));
    }
  }
  return boreholes;
}

}  // namespace seiche::wave
