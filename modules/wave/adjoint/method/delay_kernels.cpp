// A row for each delay, from the stored fields of the events and of forces at the stations.
//
// The fields are kept as Laplace transforms, at s = damping + 2 pi i k / period. The damping
// weakens what the period wraps around, so that this need be no longer than a run.
#include <numeric>
#include <utility>

#include "core/base/host_loops.hpp"
#include "core/layout/device.hpp"
#include "modules/wave/adjoint/kernels/scattering.hpp"
#include "modules/wave/adjoint/method/simulator.hpp"

namespace seiche::wave::adjoint {
namespace {

using Spectrum = std::vector<std::complex<double>>;

/// In newtons, for strains that suit single precision.
constexpr double station_force = 1e15;

/// A measurement's derivatives for the spectra of its station's displacement: (frequency, axis).
struct PendingRow {
  std::size_t number;
  std::int64_t field;
  Spectrum weights;
};

struct SparseRow {
  std::vector<std::int32_t> columns;
  std::vector<float> values;
};

/// The entries that are dropped from each half go to those kept, by their size.
SparseRow thinned(const std::vector<double>& dense, double threshold) {
  double largest = 0;
  for (const double value : dense) largest = std::max(largest, std::abs(value));
  const auto is_kept = [&](double value) { return std::abs(value) > threshold * largest; };
  SparseRow row;
  const std::size_t half = dense.size() / 2;
  for (const std::size_t first : {std::size_t{0}, half}) {
    double dropped = 0;
    double kept = 0;
    for (const double value : std::span(dense).subspan(first, half))
      is_kept(value) ? kept += std::abs(value) : dropped += value;
    for (std::size_t i = first; i < first + half; ++i) {
      if (!is_kept(dense[i])) continue;
      row.columns.push_back(static_cast<std::int32_t>(i));
      row.values.push_back(static_cast<float>(dense[i] + dropped * std::abs(dense[i]) / kept));
    }
  }
  return row;
}

class RowMaker {
 public:
  RowMaker(const Communicator& comm, const Study& study, double threshold, Monitor& monitor)
      : study_(study),
        threshold_(threshold),
        monitor_(monitor),
        simulator_(comm, study, monitor, true) {
    if (!study.grid)
      study.problem.refuse("grid", "kernels need a [[material]] with a grid, or this section");
    simulator_.begin_band(study.comparison.band);
    double begin = 0;
    for (const Event& event : study.events)
      begin = std::min(begin, event.sources.pulses.onset(event.sources.earliest().pulse));
    period_ = study.problem.end_time - begin;
    for (int k = 0; k <= 1.3 * simulator_.frequency() * period_; ++k)
      rates_.emplace_back(3 / period_, 2 * pi * k / period_);
    sigma_ = 0.39 / (1.4 * simulator_.frequency());
  }

  DelayKernels make() {
    const StrainPoints points = simulator_.medium().strain_points();
    const Transfer transfer = simulator_.transfer_for(points.pieces);
    const std::int64_t events = std::ssize(study_.events);
    const double each = StrainSpectra::bytes_a_field(points.place_count, std::ssize(rates_));
    const double room = std::min(0.6 * device_memory_share(), study_.memory) / (each + 1);
    const auto batch = static_cast<std::int64_t>(std::clamp(
        simulator_.group().min(room) - StrainSpectra::station_fields - 1, 1.0, 1.0 * events));
    for (std::int64_t first = 0; first < events; first += batch) {
      pending_.clear();
      for (std::int64_t e = first; e < std::min(first + batch, events); ++e) {
        const std::unique_ptr<Shot> shot = simulator_.shoot(study_.events[e].sources);
        if (!spectra_) allocate(points, shot->run().attenuation(), batch);
        run_event(e, *shot, StrainSpectra::station_fields + e - first);
      }
      std::size_t done = 0;
      for (const auto& [receiver, rows] : pending_) {
        run_station(receivers_[receiver], rows, transfer);
        monitor_.progress("stations", 1.0 * ++done / pending_.size());
      }
    }
    monitor_.report("stored fields", formatted("{} frequencies, {} each; {} events at a time",
                                               rates_.size(), format_bytes(each), batch));
    simulator_.combine(result_.assessment);
    for (SparseRow& row : rows_) {
      std::ranges::copy(std::exchange(row.columns, {}), back_inserter(result_.columns));
      std::ranges::copy(std::exchange(row.values, {}), back_inserter(result_.values));
      result_.row_starts.push_back(std::ssize(result_.values));
    }
    return std::move(result_);
  }

 private:
  void allocate(const StrainPoints& points, const Attenuation& attenuation, std::int64_t events) {
    const Communicator& comm = simulator_.group();
    const std::vector<Material> materials =
        sample_rule(comm, simulator_.problem().materials[study_.gridded_material],
                    points.pieces.points, Coverage::extended);
    std::vector<Attenuation::Medium> media(materials.size());
    for_each_item_on_host(media.size(), [&](std::size_t p) {
      if (points.pieces.rules[p] == static_cast<int>(study_.gridded_material))
        media[p] = attenuation.medium(materials[p]);
    });
    const auto moduli = [&](std::size_t p, int f) -> std::array<std::complex<double>, 2> {
      const auto& [unrelaxed, shear, bulk] = media[p];
      std::complex<double> mu = unrelaxed.mu;
      std::complex<double> kappa = unrelaxed.bulk();
      for (int l = 0; l < attenuation.mechanisms(); ++l) {
        const auto relaxed = attenuation.rates()[l] / (attenuation.rates()[l] + rates_[f]);
        mu -= unrelaxed.mu * shear[l] * relaxed;
        kappa -= unrelaxed.bulk() * bulk[l] * relaxed;
      }
      return {points.volumes[p] * (kappa + 4.0 / 3 * mu), points.volumes[p] * mu};
    };
    collectively(comm, [&] {
      spectra_.emplace(points, std::ssize(rates_), StrainSpectra::station_fields + events, moduli);
    });
  }

  /// `frequency` is the highest in the field.
  Motions run(Shot& shot, std::int64_t field, double frequency) {
    monitor_.enter_phase("forward");
    const Timeline& timeline = shot.run().timeline();
    const std::int64_t stride = stride_for(timeline, frequency + 1.3 * simulator_.frequency());
    spectra_->begin(field);
    const ForwardRun forward(shot, study_.comparison.displacement, {}, [&](std::int64_t round) {
      if (round % stride != 0) return;
      Spectrum weights;
      for (const std::complex<double> s : rates_)
        weights.push_back(timeline.round_seconds * stride * shot.laplace_weight(s, round));
      spectra_->add(shot, weights);
    });
    spectra_->finish();
    return forward.motions();
  }

  void run_event(std::size_t event, Shot& shot, std::int64_t field) {
    const Motions motions = run(shot, field, simulator_.forward_frequency());
    const Comparer& comparer = simulator_.compare(event, shot, motions);
    simulator_.assess(event, shot, result_.assessment);
    receivers_ = shot.run().problem().receivers.list;
    // From a sample's derivative to that for a spectrum, over the spectrum of the stations' pulse.
    // The predicted time falls as the delay rises.
    Spectrum inverse;
    for (const std::complex<double> s : rates_) {
      const std::complex<double> scale = (s.imag() == 0 ? -1 : -2) / period_ / station_force *
                                         (study_.comparison.displacement ? 1.0 : s);
      for (std::size_t k = 0; k < motions.count; ++k)
        inverse.push_back(scale * std::exp(s * (motions.start + motions.interval * k) -
                                           s * s * sigma_ * sigma_ / 2.0));
    }
    for (std::size_t w = 0; rows_.size() < result_.assessment.measurements.size(); ++w) {
      const auto [receiver, slopes] = comparer.delay_slopes(w);
      PendingRow& row = pending_[receiver].emplace_back(PendingRow{rows_.size(), field, {}});
      for (std::size_t n = 0; n < 3 * rates_.size(); ++n) {
        const auto trace = slopes.trace(0, static_cast<int>(n % 3));
        row.weights.push_back(std::inner_product(
            trace.begin(), trace.end(), &inverse[n / 3 * motions.count], std::complex<double>()));
      }
      rows_.emplace_back();
    }
  }

  void run_station(const Receiver& receiver, const std::vector<PendingRow>& rows,
                   const Transfer& transfer) {
    for (int axis = 0; axis < 3; ++axis) {
      Problem forced = simulator_.problem();
      forced.end_time = period_;
      forced.receivers = {};
      forced.sources = {};
      PointSource source{receiver.position, earth::unit_gaussian(sigma_, 0)};
      source.force[axis] = station_force;
      forced.sources.add(source);
      monitor_.enter_phase("set-up");
      run(*simulator_.medium().shoot(std::move(forced), Monitor::silent()), axis,
          1.6 * 0.39 / sigma_);
    }
    monitor_.enter_phase("kernels");
    for (auto first = rows.begin(), end = first; first != rows.end(); first = end) {
      Spectrum weights;
      for (; end != rows.end() && end->field == first->field; ++end)
        std::ranges::copy(end->weights, back_inserter(weights));
      const std::vector<double> values = spectra_->rows(first->field, weights);
      std::vector<std::vector<double>> dense(2 * (end - first));
      for_each_on_host(std::ssize(dense), [&](std::size_t n) {
        dense[n] = transfer.to_nodes(n % 2 == 0 ? by_vp : by_vs,
                                     values.data() + n * values.size() / dense.size(), 1);
      });
      for (std::ptrdiff_t r = 0; r < end - first; ++r) {
        std::vector<double>& both = dense[2 * r];
        std::ranges::copy(dense[2 * r + 1], back_inserter(both));
        simulator_.group().reduce(both, Communicator::Reduction::sum);
        if (simulator_.leads()) rows_[first[r].number] = thinned(both, threshold_);
      }
    }
  }

  const Study& study_;
  double threshold_;
  Monitor& monitor_;
  Simulator simulator_;
  double period_ = 0;
  Spectrum rates_;
  double sigma_ = 0;  // of the stations' pulse
  std::optional<StrainSpectra> spectra_;
  std::vector<Receiver> receivers_;
  std::map<std::size_t, std::vector<PendingRow>> pending_;
  std::vector<SparseRow> rows_;
  DelayKernels result_;
};

}  // namespace

DelayKernels delay_kernels(const Communicator& comm, const Study& study, double threshold,
                           Monitor& monitor) {
  return RowMaker(comm, study, threshold, monitor).make();
}

}  // namespace seiche::wave::adjoint
