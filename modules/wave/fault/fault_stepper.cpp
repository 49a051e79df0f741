#include "modules/wave/fault/fault_stepper.hpp"

#include <numeric>

#include "core/layout/array_list.hpp"
#include "core/parallel/exchange.hpp"
#include "modules/wave/kernels/wavefield.hpp"
#include "modules/wave/method/basis.hpp"

namespace seiche::wave::fault {

constexpr int face_lanes = team_lanes<double>;

/// Where the faces lie in the kernel's arrays: by rising cluster, and in the order of their
/// elements. Padding repeats a face, but moves no element.
struct FaceLayout {
  FaceLayout(const Domain& domain, const FaultMesh& mesh, const Numbering& numbering)
      : place_of(mesh.faces.size()), ends(domain.clock.clusters()) {
    const auto block_of = [&](std::size_t f) {
      return std::pair(mesh.faces[f].cluster, mesh.faces[f].fault);
    };
    const auto element_of = [&](std::size_t f) {
      return numbering.element_of[mesh.faces[f].walls[mesh.faces[f].is_own() ? 0 : 1].cell];
    };
    std::vector<std::size_t> order(mesh.faces.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {},
                             [&](std::size_t f) { return std::pair(block_of(f), element_of(f)); });
    const auto pad = [&] {
      while (face_at.size() % face_lanes != 0) face_at.push_back(face_at.back());
    };
    for (const std::size_t f : order) {
      if (!face_at.empty() && block_of(f) != block_of(face_at.back())) pad();
      const auto [cluster, fault] = block_of(f);
      if (face_at.size() % face_lanes == 0) blocks.push_back({fault, cluster});
      place_of[f] = static_cast<LocalIndex>(face_at.size());
      face_at.push_back(f);
      std::fill(ends.begin() + cluster, ends.end(), std::ssize(blocks));
    }
    pad();
  }

  /// From (face, row) to (block, row, lane).
  std::vector<double> interleaved(const std::vector<double>& values, int rows) const {
    auto blocked = large_vector<double>("the faults", face_at.size() * rows);
    for_each_item_on_host(face_at.size(), [&](std::size_t place) {
      for (int row = 0; row < rows; ++row)
        blocked[place_in_blocks<double>(static_cast<LocalIndex>(place), rows, row)] =
            values[face_at[place] * rows + row];
    });
    return blocked;
  }

  std::vector<std::size_t> face_at;
  std::vector<LocalIndex> place_of;
  std::vector<Block> blocks;
  /// For each cluster, the blocks of it and of all finer ones.
  std::vector<GlobalIndex> ends;
};

struct FaultSizes {
  std::int64_t places;
  std::int64_t slots;
  std::int64_t probes;
};

/// FrictionData describes them.
template <class T>
struct FaultArrays {
  FaultArrays(ArrayList& list, const FaultMesh& mesh, const FaultSizes& n)
      : trace_values(3 * cell_size(mesh.rule.degree)),
        traces(list.zeros<T>("seiche::wave::fault_traces", n.slots * record_size<T>(trace_values))),
        links(list.zeros<Link>("seiche::wave::fault_links", 2 * n.places)),
        blocks(list.zeros<Block>("seiche::wave::fault_blocks", n.places / face_lanes)),
        laws(list.copy_of("seiche::wave::laws", mesh.laws)),
        constants(list.zeros<double>("seiche::wave::fault_constants", n.places * face_rows)),
        parameters(list.zeros<double>("seiche::wave::fault_parameters",
                                      n.places * mesh.rule.size() * mesh.parameter_rows)),
        state(list.zeros<double>("seiche::wave::fault_state",
                                 n.places * mesh.rule.size() * state_rows)),
        weights(list.copy_of("seiche::wave::fault_weights", mesh.rule.weights)),
        to_points(list.copy_of("seiche::wave::to_points", mesh.rule.evaluation())),
        from_points(
            list.copy_of("seiche::wave::from_points", mesh.rule.projection(mesh.rule.degree))),
        probes(list.zeros<BlockProbe>("seiche::wave::fault_probes", n.probes)),
        probe_weights(
            list.zeros<double>("seiche::wave::fault_probe_weights", n.probes * mesh.rule.size())),
        samples(list.zeros<double>("seiche::wave::fault_samples",
                                   n.probes * mesh.sample_count * recorded_rows)),
        means(list.zeros<FaceMeans>("seiche::wave::fault_means", n.places)) {}

  int trace_values;
  Array<T> traces;
  Array<Link> links;
  Array<Block> blocks;
  Array<Law> laws;
  Array<double> constants;
  Array<double> parameters;
  Array<double> state;
  Array<double> weights;
  Array<double> to_points;
  Array<double> from_points;
  Array<BlockProbe> probes;
  Array<double> probe_weights;
  Array<double> samples;
  Array<FaceMeans> means;
};

void average_faces(Array<double> state, Array<double> weights, Array<FaceMeans> means) {
  const auto points = static_cast<int>(weights.size());
  for_each_index(
      "seiche::wave::fault_means", means.size(), KOKKOS_LAMBDA(std::int64_t place) {
        FaceMeans sums{};
        for (int p = 0; p < points; ++p) {
          const auto at = [&](int row) {
            return weights(p) *
                   state(place_in_blocks<double>(static_cast<LocalIndex>(place),
                                                 points * state_rows, p * state_rows + row));
          };
          sums.slip[0] += at(slip_row);
          sums.slip[1] += at(slip_row + 1);
          sums.slip_size += sqrt(at(slip_row) * at(slip_row) + at(slip_row + 1) * at(slip_row + 1));
          sums.friction_work += at(friction_work_row);
          sums.load_work += at(load_work_row);
        }
        means(place) = sums;
      });
}

std::vector<double> constants_of(const FaultMesh& mesh, const Scheme& scheme) {
  std::vector<double> all(mesh.faces.size() * face_rows);
  for (std::size_t f = 0; f < mesh.faces.size(); ++f) {
    const auto& walls = mesh.faces[f].walls;
    double* const rows = &all[f * face_rows];
    for (int i = 0; i < 9; ++i) rows[frame_row + i] = mesh.faces[f].frame[i / 3][i % 3];
    for (int wall = 0; wall < 2; ++wall) {
      rows[shear_part_row + wall] = walls[1 - wall].zs / (walls[0].zs + walls[1].zs);
      rows[normal_part_row + wall] = walls[1 - wall].zp / (walls[0].zp + walls[1].zp);
      rows[impedance_row + wall] = walls[wall].zs;
    }
    rows[eta_row] = walls[0].zs * rows[shear_part_row];
    // Slip changes the normal stress beside it only if the walls differ, or yield differently.
    rows[detail_row] = scheme.relaxation_time || !mesh.faces[f].is_in_one_rock() ? 1 : 0;
    // Between two rocks sharing makes the front ring, and theta spans too many decades for it.
    const Friction law = mesh.laws[mesh.faces[f].fault].friction;
    rows[sharing_row] =
        mesh.faces[f].is_in_one_rock() && law != Friction::ageing && law != Friction::imposed_slip
            ? 1
            : 0;
    rows[fading_row] = std::min(walls[0].zs / walls[0].density, walls[1].zs / walls[1].density) /
                       mesh.faces[f].mean_edge();
  }
  return all;
}

template <class T>
class DeviceFaults final : public FaultStepper {
 public:
  DeviceFaults(const Domain& domain, const FaultMesh& mesh, const Numbering& numbering,
               StepData<T>& step)
      : mesh_(mesh),
        layout_(domain, mesh, numbering),
        arrays_(allocate<FaultArrays<T>>(
            mesh, FaultSizes{std::ssize(layout_.face_at),
                             numbering.fault_slot_count +
                                 std::ranges::count_if(mesh.faces, &Face::crosses_ranks),
                             std::ssize(mesh.probes)})) {
    link(domain, numbering);
    load_probes();
    copy_to_device(arrays_.blocks, layout_.blocks);
    copy_to_device(arrays_.constants,
                   layout_.interleaved(constants_of(mesh, domain.scheme), face_rows));
    copy_to_device(arrays_.parameters,
                   layout_.interleaved(mesh.parameters, mesh.rule.size() * mesh.parameter_rows));
    DeviceFaults::write_state(initial_state(mesh));
    describe(step.kept, domain.clock.tick);
    step.fault_traces = arrays_.traces.data();
  }

  void start_exchange(int cluster) override {
    if (exchanges_.empty()) return;
    pending_ = exchanges_[cluster].start(Entries<T>{arrays_.traces.data(), arrays_.trace_values,
                                                    record_size<T>(arrays_.trace_values), 1});
  }
  void slip(std::int64_t tick, int cluster) override {
    if (pending_) std::exchange(pending_, {})->finish();
    data_.tick = tick;
    slip_blocks(data_, {0, layout_.ends[cluster]});
  }

  std::vector<double> read_state() const override {
    const int rows = mesh_.rule.size() * state_rows;
    const std::vector<double> blocked = to_host(arrays_.state);
    auto state = large_vector<double>("the faults' state", mesh_.faces.size() * rows);
    for_each_item_on_host(mesh_.faces.size(), [&](std::size_t f) {
      for (int row = 0; row < rows; ++row)
        state[f * rows + row] = blocked[place_in_blocks<double>(layout_.place_of[f], rows, row)];
    });
    return state;
  }
  void write_state(const std::vector<double>& state) override {
    copy_to_device(arrays_.state, layout_.interleaved(state, mesh_.rule.size() * state_rows));
  }

  std::vector<double> read_samples(std::int64_t count) const override {
    return recut(to_host(arrays_.samples), mesh_.sample_count, count);
  }
  void write_samples(const std::vector<double>& samples, std::int64_t count) override {
    copy_to_device(arrays_.samples, recut(samples, count, mesh_.sample_count));
  }

  std::vector<FaceMeans> means() const override {
    average_faces(arrays_.state, arrays_.weights, arrays_.means);
    const std::vector<FaceMeans> placed = to_host(arrays_.means);
    std::vector<FaceMeans> means(mesh_.faces.size());
    for (std::size_t f = 0; f < means.size(); ++f) means[f] = placed[layout_.place_of[f]];
    return means;
  }

 private:
  std::vector<double> recut(const std::vector<double>& samples, std::int64_t from,
                            std::int64_t to) const {
    std::vector<double> cut(mesh_.probes.size() * to * recorded_rows);
    for (std::int64_t p = 0; p < std::ssize(mesh_.probes); ++p) {
      std::copy_n(samples.begin() + p * from * recorded_rows, std::min(from, to) * recorded_rows,
                  cut.begin() + p * to * recorded_rows);
    }
    return cut;
  }

  /// Collective.
  void link(const Domain& domain, const Numbering& numbering) {
    const auto side_of = [&](std::size_t cell, GlobalIndex side) {
      return 4 * numbering.element_of[cell] + static_cast<LocalIndex>(side % 4);
    };
    std::vector<Link> links(2 * layout_.face_at.size(), {0, -1});
    std::vector<std::vector<Ghost>> ghosts(domain.clock.clusters());
    LocalIndex next_slot = numbering.fault_slot_count;
    for (std::size_t i = 0; i < 2 * mesh_.faces.size(); ++i) {
      const FaceWall& wall = mesh_.faces[i / 2].walls[i % 2];
      Link& link = links[2 * layout_.place_of[i / 2] + i % 2];
      if (wall.cell >= 0) link.side = side_of(wall.cell, wall.side);
      link.slot = wall.cell >= 0 ? numbering.fault_slot(link.side) : next_slot++;
      for (std::size_t c = mesh_.faces[i / 2].cluster; c < ghosts.size() && wall.cell < 0; ++c)
        ghosts[c].push_back({wall.side, link.slot, wall.rank});
    }
    copy_to_device(arrays_.links, links);
    if (domain.comm.size() == 1) return;
    for (const std::vector<Ghost>& wanted : ghosts) {
      exchanges_.emplace_back(IndexMap(domain.comm, wanted, [&](GlobalIndex side) {
        return numbering.fault_slot(side_of(domain.place_of(side / 4), side));
      }));
    }
  }

  void load_probes() {
    std::vector<LocalIndex> order(mesh_.probes.size());
    std::iota(order.begin(), order.end(), 0);
    const auto place_of = [&](LocalIndex p) { return layout_.place_of[mesh_.probes[p].face]; };
    std::ranges::stable_sort(order, {}, place_of);
    std::vector<BlockProbe> sorted;
    for (const LocalIndex p : order) {
      Block& block = layout_.blocks[place_of(p) / face_lanes];
      if (block.end_probe == 0) block.first_probe = static_cast<LocalIndex>(sorted.size());
      sorted.push_back({place_of(p) % face_lanes, mesh_.rule.nearest(mesh_.probes[p].at), p});
      block.end_probe = static_cast<LocalIndex>(sorted.size());
    }
    std::vector<double> weights;
    for (const FaceProbe& probe : mesh_.probes)
      std::ranges::copy(mesh_.rule.weights_at(probe.at, mesh_.rule.degree),
                        std::back_inserter(weights));
    copy_to_device(arrays_.probes, sorted);
    copy_to_device(arrays_.probe_weights, weights);
  }

  void describe(T* kept, double tick) {
    data_ = {.traces = arrays_.traces.data(),
             .kept = kept,
             .links = arrays_.links.data(),
             .blocks = arrays_.blocks.data(),
             .laws = arrays_.laws.data(),
             .constants = arrays_.constants.data(),
             .parameters = arrays_.parameters.data(),
             .state = arrays_.state.data(),
             .parameter_rows = mesh_.parameter_rows,
             .most_nucleations = std::ranges::max(mesh_.laws, {}, &Law::nucleations).nucleations,
             .degree = mesh_.rule.degree,
             .points = mesh_.rule.size(),
             .to_points = arrays_.to_points.data(),
             .from_points = arrays_.from_points.data(),
             .times = mesh_.rule.degree / 2 + 1,  // which integrate the Taylor series exactly
             .time_nodes = {},
             .time_weights = {},
             .probes = arrays_.probes.data(),
             .probe_weights = arrays_.probe_weights.data(),
             .samples = arrays_.samples.data(),
             .sample_count = mesh_.sample_count,
             .sample_interval = mesh_.sample_interval,
             .first_time = mesh_.first_time,
             .tick = 0,
             .tick_seconds = tick};
    const auto rule = gauss_rule(data_.times);
    for (int k = 0; k < data_.times; ++k)
      std::tie(data_.time_nodes[k], data_.time_weights[k]) = rule[k];
  }

  const FaultMesh& mesh_;
  FaceLayout layout_;
  FaultArrays<T> arrays_;
  std::vector<Exchange<T>> exchanges_;  // by cluster
  std::optional<typename Exchange<T>::Pending> pending_;
  FrictionData<T> data_{};
};

template <class T>
std::unique_ptr<FaultStepper> FaultStepper::create(const Domain& domain, const FaultMesh& mesh,
                                                   const Numbering& numbering, StepData<T>& step) {
  return std::make_unique<DeviceFaults<T>>(domain, mesh, numbering, step);
}
template std::unique_ptr<FaultStepper> FaultStepper::create(const Domain&, const FaultMesh&,
                                                            const Numbering&, StepData<float>&);
template std::unique_ptr<FaultStepper> FaultStepper::create(const Domain&, const FaultMesh&,
                                                            const Numbering&, StepData<double>&);

double FaultStepper::device_bytes(const Scheme& scheme, const FaultMesh& mesh, std::int64_t faces,
                                  std::int64_t probes) {
  const FaultSizes sizes{faces, 2 * faces, probes};
  return scheme.single_precision ? bytes_of<FaultArrays<float>>(mesh, sizes)
                                 : bytes_of<FaultArrays<double>>(mesh, sizes);
}

}  // namespace seiche::wave::fault
