#include "modules/wave/kernels/stepper.hpp"

#include <bit>

#include "core/parallel/device_memory.hpp"
#include "core/parallel/exchange.hpp"
#include "modules/wave/fault/fault_stepper.hpp"
#include "modules/wave/kernels/diagnostics.hpp"
#include "modules/wave/kernels/injector.hpp"
#include "modules/wave/kernels/recorder.hpp"
#include "modules/wave/method/yielding.hpp"

namespace seiche::wave {
namespace detail {

/// Copies whole records between the elements and a buffer of (element, value).
template <class T>
void move_records(const Wavefield<T>& waves, const LocalIndex* elements, Array<double> buffer,
                  int part, int size, bool to_buffer) {
  for_each_index(
      "seiche::wave::records", buffer.size(), KOKKOS_LAMBDA(std::int64_t i) {
        const auto row = static_cast<int>(i % size);
        T& value = part == 0 ? waves.record(elements[i / size], row)
                             : waves.stretched(elements[i / size], part - 1, row);
        if (to_buffer) {
          buffer(i) = value;
        } else {
          value = static_cast<T>(buffer(i));
        }
      });
}

/// All that a rank keeps on the device. StepData describes the arrays.
template <class T>
struct DeviceArrays {
  DeviceArrays(ArrayList& list, const Scheme& scheme, const ArraySizes& n)
      : trace_values(3 * face_size(scheme.order - 1)),
        slot_size(record_size<T>(trace_values)),
        waves(list, scheme, n),
        injector(list, scheme, n),
        recorder(list, scheme, n),
        ground(list, scheme, n),
        kept(list.zeros<T>("seiche::wave::kept", 4 * n.elements * trace_values)),
        traces(list.zeros<T>("seiche::wave::traces", n.trace_slots * slot_size)),
        elements(list.zeros<LocalIndex>("seiche::wave::elements", n.cells)),
        incoming(list.zeros<LocalIndex>("seiche::wave::incoming", 4 * n.elements * step_phases)),
        neighbour_steps(list.zeros<NeighbourStep>("seiche::wave::neighbour_steps", 4 * n.elements)),
        rates(list.zeros<T>("seiche::wave::relaxation_rates",
                            std::int64_t{max_clusters} * waves.mechanisms)) {
    list.count<T>(n.exchanged_slots * trace_values);  // the exchanges' buffers
    list.count<T>(2 * n.elements);                    // while cell_energies() runs
  }

  int trace_values;
  int slot_size;
  Wavefield<T> waves;
  Injector injector;
  Recorder recorder;
  Ground<T> ground;
  Array<T> kept;
  Array<T> traces;
  Array<LocalIndex> elements;  // of each cell
  Array<LocalIndex> incoming;
  Array<NeighbourStep> neighbour_steps;
  Array<T> rates;
};

template <class T>
class DeviceStepper final : public Stepper {
 public:
  DeviceStepper(const Domain& domain, const Acquisition& acquisition, Numbering numbering,
                const ArraySizes& sizes)
      : domain_(domain),
        numbering_(std::move(numbering)),
        arrays_(allocate<DeviceArrays<T>>(domain.scheme, sizes)),
        after_tick_(acquisition.after_tick) {
    arrays_.injector.load(domain, numbering_, acquisition);
    arrays_.recorder.load(domain, numbering_, acquisition);
    arrays_.ground.load(domain, numbering_, acquisition);
    copy_to_device(arrays_.elements, numbering_.element_of);
    copy_to_device(arrays_.incoming, std::exchange(numbering_.incoming, {}));
    copy_to_device(arrays_.neighbour_steps, std::exchange(numbering_.neighbour_steps, {}));
    copy_to_device(arrays_.waves.extras, numbering_.extras);
    copy_to_device(arrays_.rates, relaxation_rates());
    load_constants(arrays_.waves, domain, numbering_);
    // On a CPU the fields take up memory only now, when the host's copy of the constants is gone.
    clear(arrays_.waves.state);
    clear(arrays_.waves.memory);
    for (const IndexMap& map : numbering_.ghosts) exchanges_.emplace_back(map);
    describe_step();
  }

  /// Collective.
  void add_faults(const fault::FaultMesh& mesh) {
    faults_ = fault::FaultStepper::create(domain_, mesh, numbering_, data_);
  }

  void advance() override {
    const int top = domain_.clock.clusters() - 1;
    const auto level_now = [&] { return std::countr_zero(static_cast<std::uint64_t>(data_.tick)); };
    if (data_.tick == 0) inject(arrays_.injector, arrays_.waves, 0, top);
    for (std::int64_t left = domain_.clock.ticks_per_round(); left > 0; --left) {
      const int level = level_now();
      step(std::min(level, top), exchanges_[std::min(level, top + 1)]);
      if (faults_) faults_->slip(data_.tick, std::min(level, top));
      // Every fourth step of a cell samples the periods that it resolves some 25 times.
      if (level >= 2) raise_peaks(arrays_.ground, arrays_.waves, level - 2);
      // Sources come before the pending fluxes, whether or not those are settled early.
      ++data_.tick;
      inject(arrays_.injector, arrays_.waves, data_.tick, std::min(level_now(), top));
      if (after_tick_) after_tick_(data_.tick);
    }
    settled_ = false;
  }

  std::int64_t rounds() const override { return data_.tick / domain_.clock.ticks_per_round(); }
  void set_friction(bool acts) override { data_.friction = acts; }
  void resume_at(std::int64_t rounds) override {
    data_.tick = rounds * domain_.clock.ticks_per_round();
  }
  std::variant<const Wavefield<float>*, const Wavefield<double>*> fields() override {
    return &settled();
  }
  int record_size(int part) const override {
    const Wavefield<T>& waves = arrays_.waves;
    return part == 0 ? waves.state_rows() + waves.memory_rows() : waves.layer_rows();
  }

  void read_cells(IndexRange cells, double* records, int part) override {
    const int size = record_size(part);
    const auto buffer = make_array<double>("seiche::wave::records", cells.size() * size);
    move_records(settled(), arrays_.elements.data() + cells.begin, buffer, part, size, true);
    seiche::detail::copy_to_host(records, buffer.data(), buffer.size() * sizeof(double));
  }

  void write_cells(const std::vector<std::size_t>& cells, const std::vector<double>& records,
                   int part) override {
    std::vector<LocalIndex> elements(cells.size());
    for (std::size_t i = 0; i < cells.size(); ++i) elements[i] = numbering_.element_of[cells[i]];
    const auto listed = to_device("seiche::wave::listed", elements);
    move_records(settled(), listed.data(), to_device("seiche::wave::records", records), part,
                 record_size(part), false);
    Kokkos::fence();
  }

  std::vector<double> read_probes(std::int64_t samples) override {
    return arrays_.recorder.read(samples);
  }
  void write_probes(const std::vector<double>& records, std::int64_t samples) override {
    arrays_.recorder.write(records, samples);
  }
  fault::FaultStepper* faults() override { return faults_.get(); }
  std::vector<double> read_plastic_sums() override {
    return read_rows(arrays_.waves.plastic, plastic_sums, numbering_);
  }
  void write_plastic_sums(const std::vector<double>& sums) override {
    load_rows(arrays_.waves.plastic, sums, plastic_sums, numbering_);
  }
  std::vector<Energy> energies() override { return cell_energies(domain_, numbering_, settled()); }
  std::vector<float> cell_means() override { return mean_fields(settled(), arrays_.elements); }
  std::vector<float> ground_velocity() override {
    return to_host(sample_ground(arrays_.ground, settled()));
  }
  const float* ground_on_device() override {
    return sample_ground(arrays_.ground, settled()).data();
  }
  std::vector<double> peak_velocity() override { return to_host(arrays_.ground.peaks); }
  void write_peak_velocity(const std::vector<double>& peaks) override {
    copy_to_device(arrays_.ground.peaks, peaks);
  }

 private:
  /// The trapezoidal rule, which never gains energy, however fast a mechanism is against the step.
  std::vector<T> relaxation_rates() const {
    std::vector<T> rates;
    for (int cluster = 0; cluster < domain_.clock.clusters(); ++cluster) {
      for (const double rate : domain_.scheme.attenuation.rates()) {
        const double product = std::ldexp(rate * domain_.clock.tick, cluster);
        rates.push_back(static_cast<T>(product / (1 + product / 2)));
      }
    }
    return rates;
  }

  void describe_step() {
    data_.state = arrays_.waves.state.data();
    data_.kept = arrays_.kept.data();
    data_.constants = arrays_.waves.constants.data();
    data_.extras = arrays_.waves.extras.data();
    data_.block_count = numbering_.blocks();
    data_.traces = arrays_.traces.data();
    data_.incoming = arrays_.incoming.data();
    data_.neighbour_steps = arrays_.neighbour_steps.data();
    for (int c = 0; c < max_clusters; ++c) {
      const IndexRange blocks = numbering_.active[std::min(c, domain_.clock.clusters() - 1)];
      data_.first_block[c] = static_cast<LocalIndex>(blocks.begin);
      data_.end_block[c] = static_cast<LocalIndex>(blocks.end);
    }
    data_.mechanisms = arrays_.waves.mechanisms;
    data_.memory = arrays_.waves.memory.data();
    data_.shares = arrays_.waves.shares.data();
    data_.relaxation_rates = arrays_.rates.data();
    data_.stretch_memory = arrays_.waves.stretch_memory.data();
    data_.stretch_constants = arrays_.waves.stretch_constants.data();
    data_.frequency_shift = static_cast<T>(domain_.scheme.layer.frequency_shift);
    data_.tick_seconds = domain_.clock.tick;
    arrays_.recorder.attach(data_);
    if (domain_.scheme.anisotropic) data_.anisotropic = arrays_.waves.anisotropic.data();
    if (!domain_.scheme.relaxation_time) return;
    const std::vector<double> tables = node_tables_of(domain_);
    node_tables_ =
        to_device("seiche::wave::node_tables", std::vector<T>(tables.begin(), tables.end()));
    data_.node_tables = node_tables_.data();
    data_.yield_constants = arrays_.waves.yield_constants.data();
    data_.plastic_sums = arrays_.waves.plastic.data();
  }

  void launch(IndexRange blocks) const {
    constexpr std::array kernels = {step_blocks<2, T>, step_blocks<3, T>, step_blocks<4, T>,
                                    step_blocks<5, T>, step_blocks<6, T>};
    kernels.at(domain_.scheme.order - min_order)(data_, blocks);
  }

  /// The traces of the blocks that touch other ranks travel while the interior is computed.
  void step(int cluster, Exchange<T>& exchange) {
    const IndexRange blocks = numbering_.active[cluster];
    if (numbering_.first_interior == 0) return launch(blocks);
    launch({blocks.begin, numbering_.first_interior});
    auto pending = exchange.start(
        Entries<T>{arrays_.traces.data(), arrays_.trace_values, arrays_.slot_size, 1});
    if (faults_) faults_->start_exchange(cluster);
    // On a CPU, MPI moves large messages only while it is called.
    const GlobalIndex middle =
        numbering_.first_interior + (on_gpu ? 0 : (blocks.end - numbering_.first_interior) / 4);
    launch({numbering_.first_interior, middle});
    pending.poll();
    launch({middle, blocks.end});
    pending.finish();
  }

  /// Applies the fluxes that the next step would begin with, and leaves it zeros to apply. That
  /// changes no bit of what follows.
  const Wavefield<T>& settled() {
    if (std::exchange(settled_, true)) return arrays_.waves;
    data_.fluxes_only = true;
    launch({0, numbering_.blocks()});
    data_.fluxes_only = false;
    clear(arrays_.kept);
    clear(arrays_.traces);
    return arrays_.waves;
  }

  const Domain& domain_;
  Numbering numbering_;
  DeviceArrays<T> arrays_;
  std::vector<Exchange<T>> exchanges_;  // by level
  Array<T> node_tables_;
  std::unique_ptr<fault::FaultStepper> faults_;
  std::function<void(std::int64_t)> after_tick_;
  StepData<T> data_{};
  bool settled_ = true;
};

template <class T>
std::unique_ptr<Stepper> make_stepper(const Domain& domain, const Acquisition& acquisition) {
  Numbering numbering(domain, team_lanes<T>);
  const ArraySizes sizes{.cells = std::ssize(domain.cells),
                         .elements = std::ssize(numbering.cell_of),
                         .stretches = std::int64_t{numbering.stretch_count} * team_lanes<T>,
                         .trace_slots = numbering.slot_count,
                         .exchanged_slots = numbering.exchanged_slots(),
                         .forcings = std::ssize(acquisition.forcings),
                         .knots = std::ssize(acquisition.knots),
                         .probes = std::ssize(acquisition.probes),
                         .samples = acquisition.sample_count,
                         .ground_faces = std::ssize(acquisition.ground),
                         .track_peaks = acquisition.track_peaks};
  const fault::FaultMesh* const faults = acquisition.faults;
  const double fault_bytes =
      faults == nullptr
          ? 0
          : fault::FaultStepper::device_bytes(domain.scheme, *faults, std::ssize(faults->faces),
                                              std::ssize(faults->probes));
  require_device_memory(domain.comm, Stepper::device_bytes(domain.scheme, sizes) + fault_bytes);
  std::unique_ptr<DeviceStepper<T>> stepper;
  collectively(domain.comm, [&] {
    stepper = std::make_unique<DeviceStepper<T>>(domain, acquisition, std::move(numbering), sizes);
  });
  if (faults != nullptr) stepper->add_faults(*faults);
  return stepper;
}

}  // namespace detail

std::unique_ptr<Stepper> Stepper::create(const Domain& domain, const Acquisition& acquisition) {
  return domain.scheme.single_precision ? detail::make_stepper<float>(domain, acquisition)
                                        : detail::make_stepper<double>(domain, acquisition);
}

double Stepper::device_bytes(const Scheme& scheme, const ArraySizes& sizes) {
  return scheme.single_precision ? bytes_of<detail::DeviceArrays<float>>(scheme, sizes)
                                 : bytes_of<detail::DeviceArrays<double>>(scheme, sizes);
}

}  // namespace seiche::wave
