// The waves of spectral elements on the device: stepping, outputs and saved states.
#include "core/parallel/device_memory.hpp"
#include "core/parallel/exchange.hpp"
#include "modules/wave/spectral/injector.hpp"

namespace seiche::wave::spectral {
namespace detail {

/// Copies the rows from `first` on between some elements and a buffer of (element, row).
template <class T>
void move_rows(T* array, int rows, int first, const LocalIndex* elements, Array<double> buffer,
               bool to_buffer) {
  const int width = rows - first;
  for_each_index(
      "seiche::wave::records", buffer.size(), KOKKOS_LAMBDA(std::int64_t i) {
        T& value =
            array[place_of<T>(elements[i / width], rows, first + static_cast<int>(i % width))];
        if (to_buffer) {
          buffer(i) = value;
        } else {
          value = static_cast<T>(buffer(i));
        }
      });
}

/// The velocity at the nodes of the ground, which are numbered (piece, point).
template <class T>
struct GroundVelocity {
  StepArrays<T> a;
  const LocalIndex* elements;
  T step;

  KOKKOS_FUNCTION T operator()(std::int64_t item, int component) const {
    const LocalIndex element = elements[item / face_nodes];
    const int node = static_cast<int>(item % face_nodes) * edge_nodes + degree;
    // To the other element at the node along x or y, and to the node's number there.
    int shifts[2];
    int rows[2];
    for (int axis = 0; axis < 2; ++axis) {
      const int index = node_index(node, axis);
      const bool shared = index % degree == 0 &&
                          a.constants[place_of<T>(element, block_constant_rows,
                                                  neighbour_row + 2 * axis + index / degree)] > 0;
      const int side = !shared ? 0 : index == 0 ? -1 : 1;
      shifts[axis] = side * a.shift[axis];
      rows[axis] = -side * degree * node_stride(axis);
    }
    T pairs[2][2] = {};  // (time, side along y)
    for (int j = 0; j < (rows[1] == 0 ? 1 : 2); ++j) {
      for (int i = 0; i < (rows[0] == 0 ? 1 : 2); ++i) {
        const std::int64_t place =
            place_of<T>(element + i * shifts[0] + j * shifts[1], vector_rows,
                        component * element_nodes + node_row(node + i * rows[0] + j * rows[1]));
        pairs[0][j] += a.parts[place];
        pairs[1][j] += a.other_parts[place];
      }
    }
    return ((pairs[0][0] + pairs[0][1]) - (pairs[1][0] + pairs[1][1])) / step;
  }
};

template <class T>
void sample_ground(const GroundVelocity<T>& velocity, Array<float> values) {
  for_each_index(
      "seiche::wave::ground", values.size(), KOKKOS_LAMBDA(std::int64_t i) {
        values(i) = static_cast<float>(velocity(i / 3, static_cast<int>(i % 3)));
      });
}

template <class T>
void raise_peaks(const GroundVelocity<T>& velocity, Array<double> peaks) {
  for_each_index(
      "seiche::wave::peaks", peaks.size(), KOKKOS_LAMBDA(std::int64_t i) {
        const double x = velocity(i, 0);
        const double y = velocity(i, 1);
        peaks(i) = max(peaks(i), sqrt(x * x + y * y));
      });
}

/// Collective. The entries are the first components of the parts that ranks share.
template <class T>
IndexMap shared_parts(const Run& run, const Blocks<T>& blocks) {
  const Block& all = run.mesh.all();
  const BlockDecomposition parts = run.mesh.divide(run.mesh.comm().size());
  const auto entry = [&](const Brick& brick, int node) {
    return to_local(place_of<T>(blocks.element(brick), vector_rows, node_row(node)), "values");
  };
  std::vector<Ghost> ghosts;
  for (GlobalIndex e = 0; e < blocks.held.count(); ++e) {
    const Brick brick = blocks.held.brick(e);
    if (blocks.owned.contains(brick)) continue;
    const auto faces_us = [&](int node, int axis) {
      const int inside = brick[axis] - blocks.owned.first[axis];
      return inside < 0 ? node_index(node, axis) == degree
                        : inside < blocks.owned.size[axis] || node_index(node, axis) == 0;
    };
    for (int node = 0; node < element_nodes; ++node) {
      if (faces_us(node, 0) && faces_us(node, 1))
        ghosts.push_back({all.number(brick) * element_nodes + node, entry(brick, node),
                          parts.owner({brick[0], brick[1], 0})});
    }
  }
  return {run.mesh.comm(), ghosts, [&](GlobalIndex id) {
            return entry(all.brick(id / element_nodes), static_cast<int>(id % element_nodes));
          }};
}

/// What the receivers and the outputs keep on the device.
struct Observers {
  Observers(ArrayList& list, const Run& run, const Block& owned, int values) {
    const auto receivers = std::ranges::count_if(
        run.receiver_places, [&](const Place& p) { return owned.contains(p.brick); });
    const GlobalIndex pieces = run.ground(owned).count();
    per_step = receivers * values;
    probes = list.zeros<ElementProbe>("seiche::wave::probes", receivers);
    records = list.zeros<double>("seiche::wave::samples", per_step * run.timeline.rounds);
    ground = list.zeros<LocalIndex>("seiche::wave::ground_elements", pieces);
    velocity = list.zeros<float>("seiche::wave::ground", 3 * face_nodes * pieces);
    peaks = list.zeros<double>("seiche::wave::peaks",
                               run.problem.output.peak_velocity ? face_nodes * pieces : 0);
  }

  std::int64_t per_step;
  Array<ElementProbe> probes;
  Array<double> records;
  Array<LocalIndex> ground;
  Array<float> velocity;
  Array<double> peaks;
};

template <class T>
double bytes_for(const Run& run, const Block& owned, int values) {
  const Blocks<T> blocks(run, owned);
  const double exchanged = 6.0 * face_nodes * sizeof(T) * (blocks.held.count() - owned.count());
  return bytes_of<Wavefield<T>>(run, blocks) + bytes_of<Observers>(run, owned, values) +
         Injector<T>::bytes(run, owned) + exchanged;
}

template <class T>
class SpectralWaves final : public ElementWaves<T> {
 public:
  SpectralWaves(const Run& run, const Recording& recording, const Wavefield<T>* medium)
      : run_(run),
        series_(recording.series),
        blocks_(run, run.mesh.owned()),
        exchange_(shared_parts(run, blocks_)),
        waves_(allocate<Wavefield<T>>(run, blocks_, medium)),
        seen_(allocate<Observers>(run, blocks_.owned, recorded_values(series_))),
        injector_(run, blocks_) {
    load_probes();
    copy_to_device(seen_.ground, elements_of(run.ground(blocks_.owned)));
    copy_to_device(waves_.extras, blocks_.extras);
    if (medium != nullptr) {
      Kokkos::deep_copy(waves_.layers, medium->layers);
    } else {
      ConstantLoader<T>(run, blocks_, waves_).load();
      share(0);
      assemble_masses(SpectralWaves::arrays(), waves_.constants.data());
      clear(waves_.parts[0]);
      load_layer(waves_, DeviceProfiles(run, blocks_.held), blocks_.nodes, run.step());
    }
    // Peaks are sought some 25 times in the shortest period.
    steps_between_peaks_ =
        std::llround(std::clamp(0.04 / (run.mesh.box().frequency * run.step()), 1.0, 1e3));
  }

  void advance() override {
    injector_.advance(steps_, waves_.loads);
    step_elements(arrays());
    share(++steps_);
    if (steps_ % steps_between_peaks_ == 0) raise_peaks(ground(), seen_.peaks);
  }
  std::int64_t rounds() const override { return steps_; }
  void set_friction(bool acts) override { friction_ = acts; }
  const Wavefield<T>& field() const override { return waves_; }
  Blocks<T>& blocks() override { return blocks_; }
  void resume_at(std::int64_t steps) override { steps_ = steps; }

  void save(const StateWriter& state) override {
    for (const Saved& saved : saved_arrays()) {
      const auto elements = to_device("seiche::wave::listed", saved.elements);
      const std::size_t width = saved.rows - saved.first_row;
      state.array(
          saved.name, saved.ids, width, [&](std::size_t first, std::size_t count, double* values) {
            const auto buffer = make_array<double>("seiche::wave::records", count * width);
            move_rows(saved.array, saved.rows, saved.first_row, elements.data() + first, buffer,
                      true);
            seiche::detail::copy_to_host(values, buffer.data(), buffer.size() * sizeof(double));
          });
    }
    if (run_.problem.receivers.list.empty()) return;
    const std::vector<double> records = recorded();
    const std::int64_t steps = std::min(steps_, run_.timeline.rounds);
    state.scalar("recorded_steps", static_cast<double>(steps));
    state.array("records", record_ids(), steps + 1,
                [&](std::size_t first, std::size_t count, double* values) {
                  for (std::size_t r = first; r < first + count; ++r) {
                    for (std::int64_t n = 0; n <= steps; ++n)
                      *values++ = n < steps ? records[n * seen_.per_step + r] : 0;
                  }
                });
  }

  void restore(const StateReader& state, std::int64_t rounds) override {
    steps_ = rounds;
    for (const Saved& saved : saved_arrays()) restore(state, saved);
    share(0);
    share(1);
    if (run_.problem.receivers.list.empty()) return;
    const auto steps = static_cast<std::int64_t>(state.scalar("recorded_steps"));
    std::vector<double> records(seen_.records.size());
    state.array("records", record_ids(), steps + 1, [&](std::size_t r, const double* values) {
      for (std::int64_t n = 0; n < std::min(steps, run_.timeline.rounds); ++n)
        records[n * seen_.per_step + r] = values[n];
    });
    copy_to_device(seen_.records, records);
  }

  std::vector<double> samples(std::int64_t count) override {
    return samples_from(run_, series_, recorded(), count);
  }

  std::vector<Energy> energies() override {
    const std::vector<T> measures = measured();
    std::vector<Energy> energies;
    for (const LocalIndex e : elements_of(run_.mesh.owned_inner())) {
      energies.push_back({measures[place_of<T>(e, measure_rows, kinetic_row)],
                          measures[place_of<T>(e, measure_rows, strain_row)]});
    }
    return energies;
  }
  std::vector<float> element_means() override {
    const std::vector<T> measures = measured();
    std::vector<float> means;
    for (const LocalIndex e : elements_of(run_.mesh.owned_inner())) {
      for (int c = 0; c < field_count; ++c)
        means.push_back(static_cast<float>(measures[place_of<T>(e, measure_rows, c)]));
    }
    return means;
  }
  const float* ground_on_device() override {
    sample_ground(ground(), seen_.velocity);
    return seen_.velocity.data();
  }
  std::vector<float> ground_velocity() override {
    ground_on_device();
    return to_host(seen_.velocity);
  }
  std::vector<double> peak_velocity() override { return to_host(seen_.peaks); }
  void write_peak_velocity(const std::vector<double>& peaks) override {
    copy_to_device(seen_.peaks, peaks);
  }

 private:
  /// The rows from `first_row` on, of some elements of an array.
  struct Saved {
    std::string name;
    T* array;
    int rows;
    int first_row = 0;
    std::vector<GlobalIndex> ids = {};
    std::vector<LocalIndex> elements = {};
  };

  T* parts(std::int64_t steps) const { return waves_.parts[steps % 2].data() + waves_.margin; }

  void share(std::int64_t steps) {
    if (run_.mesh.comm().size() > 1)
      exchange_.start(Entries<T>{parts(steps), 3, 1, element_nodes * team_lanes<T>}).finish();
  }

  StepArrays<T> arrays() const override {
    const Brick& size = blocks_.held.size;
    StepArrays<T> a{};
    a.parts = parts(steps_);
    a.other_parts = parts(steps_ + 1);
    a.before = waves_.before.data();
    if (friction_) a.kept_speed = waves_.kept_speed.data();
    a.constants = waves_.constants.data();
    if (run_.mesh.curved()) a.lines = waves_.lines.data();
    a.felt_moduli = waves_.felt_moduli.data();
    a.memory = waves_.memory.data();
    a.layers = waves_.layers.data();
    a.loads = waves_.loads.data();
    a.extras = waves_.extras.data();
    a.probes = seen_.probes.data();
    if (steps_ < run_.timeline.rounds) {
      a.records = seen_.records.data() + steps_ * seen_.per_step;
      a.recorded_values = recorded_values(series_);
    }
    a.mechanisms = waves_.mechanisms;
    for (int l = 0; l < a.mechanisms; ++l)
      a.decay[l] =
          static_cast<T>(Relaxation(run_.mesh.attenuation().rates()[l], run_.step()).decay);
    a.shift[0] = 1;
    a.shift[1] = size[0] * size[2];
    a.shift[2] = size[0];
    a.owned = blocks_.nodes;
    a.blocks = blocks_.count;
    return a;
  }

  GroundVelocity<T> ground() const {
    return {arrays(), seen_.ground.data(), static_cast<T>(run_.step())};
  }

  std::vector<LocalIndex> elements_of(const Block& block) const {
    std::vector<LocalIndex> elements(block.count());
    for (GlobalIndex e = 0; e < block.count(); ++e) elements[e] = blocks_.element(block.brick(e));
    return elements;
  }

  void load_probes() {
    const auto place = [&](int r) -> const Place& {
      return run_.receiver_places[run_.receivers[r]];
    };
    std::vector<std::pair<LocalIndex, int>> order(run_.receivers.size());
    for (int r = 0; r < std::ssize(order); ++r) order[r] = {blocks_.element(place(r).brick), r};
    std::sort(order.begin(), order.end());
    std::vector<ElementProbe> probes;
    for (const auto& [element, r] : order) {
      BlockParts& extras = blocks_.extras_of(place(r).brick);
      if (extras.end_probe == 0) extras.first_probe = static_cast<LocalIndex>(probes.size());
      ElementProbe& probe = probes.emplace_back(ElementProbe{element % team_lanes<T>, r, {}});
      extras.end_probe = static_cast<LocalIndex>(probes.size());
      for (int axis = 0; axis < 3; ++axis) {
        std::ranges::copy(lagrange_values(place(r).at[axis]), probe.weights[axis][0]);
        std::ranges::copy(lagrange_slopes(place(r).at[axis]), probe.weights[axis][1]);
      }
    }
    copy_to_device(seen_.probes, probes);
  }

  std::vector<double> recorded() const {
    return to_host(seen_.records, 0, std::min(steps_, run_.timeline.rounds) * seen_.per_step);
  }
  std::vector<GlobalIndex> record_ids() const {
    const int values = recorded_values(series_);
    std::vector<GlobalIndex> ids(seen_.per_step);
    for (std::size_t i = 0; i < ids.size(); ++i)
      ids[i] = static_cast<GlobalIndex>(run_.receivers[i / values] * values + i % values);
    return ids;
  }

  std::vector<T> measured() const {
    measure_elements(arrays(), static_cast<T>(run_.step()), waves_.measures.data());
    return to_host(waves_.measures);
  }

  std::vector<Saved> saved_arrays() {
    std::vector<Saved> all = {{"parts", parts(steps_), vector_rows},
                              {"earlier_parts", parts(steps_ + 1), vector_rows},
                              {"before", waves_.before.data(), 3 * blocks_.nodes.count()},
                              {"memory", waves_.memory.data(), stress_rows * waves_.mechanisms}};
    Saved layers{"layers", waves_.layers.data(), layer_rows, layer_rate_rows};
    Saved loads{"loads", waves_.loads.data(), load_rows};
    const Block& inner = run_.mesh.inner();
    for (GlobalIndex e = 0; e < blocks_.owned.count(); ++e) {
      const Brick brick = blocks_.owned.brick(e);
      const GlobalIndex id = run_.mesh.all().number(brick);
      for (Saved& saved : all) {
        saved.ids.push_back(id);
        saved.elements.push_back(blocks_.element(brick));
      }
      for (int axis = 0; axis < 3; ++axis) {
        if (brick[axis] >= inner.first[axis] && brick[axis] < inner.first[axis] + inner.size[axis])
          continue;
        layers.ids.push_back(3 * id + axis);
        layers.elements.push_back(blocks_.within(blocks_.extras_of(brick).layer[axis], brick));
      }
    }
    for (const SourceShare& share : run_.sources) {
      const GlobalIndex id = run_.mesh.all().number(share.brick);
      if (!loads.ids.empty() && loads.ids.back() == id) continue;
      loads.ids.push_back(id);
      loads.elements.push_back(blocks_.within(blocks_.extras_of(share.brick).load, share.brick));
    }
    if (waves_.mechanisms == 0) all.pop_back();
    if (inner.count() < run_.mesh.all().count()) all.push_back(std::move(layers));
    all.push_back(std::move(loads));
    return all;
  }

  static void restore(const StateReader& state, const Saved& saved) {
    constexpr std::size_t batch = 4096;  // elements sent to the device at a time
    const std::size_t width = saved.rows - saved.first_row;
    std::vector<LocalIndex> elements;
    std::vector<double> records;
    const auto send = [&] {
      const auto listed = to_device("seiche::wave::listed", elements);
      move_rows(saved.array, saved.rows, saved.first_row, listed.data(),
                to_device("seiche::wave::records", records), false);
      Kokkos::fence();
      elements.clear();
      records.clear();
    };
    state.array(saved.name, saved.ids, width, [&](std::size_t index, const double* values) {
      elements.push_back(saved.elements[index]);
      records.insert(records.end(), values, values + width);
      if (elements.size() == batch) send();
    });
    send();
  }

  const Run& run_;
  std::vector<Series> series_;
  Blocks<T> blocks_;
  Exchange<T> exchange_;
  Wavefield<T> waves_;
  Observers seen_;
  Injector<T> injector_;
  std::int64_t steps_ = 0;
  std::int64_t steps_between_peaks_ = 1;
  bool friction_ = false;
};

}  // namespace detail

double device_bytes(const Run& run, const Block& owned, int recorded_values) {
  return run.problem.single_precision ? detail::bytes_for<float>(run, owned, recorded_values)
                                      : detail::bytes_for<double>(run, owned, recorded_values);
}

template <class T>
std::unique_ptr<ElementWaves<T>> start_in(const Run& run, const Recording& recording,
                                          const Wavefield<T>* medium) {
  return std::make_unique<detail::SpectralWaves<T>>(run, recording, medium);
}
template std::unique_ptr<ElementWaves<float>> start_in(const Run&, const Recording&,
                                                       const Wavefield<float>*);
template std::unique_ptr<ElementWaves<double>> start_in(const Run&, const Recording&,
                                                        const Wavefield<double>*);

std::unique_ptr<Waves> start_waves(const Run& run, const Recording& recording) {
  require_device_memory(run.mesh.comm(),
                        device_bytes(run, run.mesh.owned(), recorded_values(recording.series)));
  if (run.problem.single_precision) return start_in<float>(run, recording, nullptr);
  return start_in<double>(run, recording, nullptr);
}

}  // namespace seiche::wave::spectral
