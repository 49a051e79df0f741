#include "modules/wave/fault/fault_log.hpp"

#include "modules/wave/method/discrete_problem.hpp"

namespace seiche::wave::fault {

FaultLog::FaultLog(const Domain& domain, const Problem& problem, const FaultMesh& mesh,
                   FaultStepper& stepper)
    : domain_(domain), problem_(problem), mesh_(mesh), stepper_(stepper) {
  int coarsest = 0;
  for (std::size_t f = 0; f < mesh.faces.size(); ++f) {
    coarsest = std::max(coarsest, mesh.faces[f].cluster);
    if (mesh.faces[f].is_own()) own_.push_back(f);
  }
  pieces_ = face_mesh(domain.comm, own_ids(), mesh.rule.degree,
                      [this](std::size_t piece) { return mesh_.faces[own_[piece]].corners; });
  const std::int64_t step = std::int64_t{1} << domain.comm.max(coarsest);
  sum_stride_ = std::max<std::int64_t>(step, 32);
  if (const double interval = problem.output.srf_interval; interval > 0) {
    const double steps = std::min(interval, 1e6) / domain.clock.tick / static_cast<double>(step);
    slip_stride_ = step * std::max<std::int64_t>(1, static_cast<std::int64_t>(steps));
    slips_.resize(own_.size());
  }
}

std::vector<GlobalIndex> FaultLog::own_ids() const {
  std::vector<GlobalIndex> ids(own_.size());
  std::ranges::transform(own_, ids.begin(), [&](std::size_t f) { return mesh_.faces[f].id(); });
  return ids;
}

std::vector<GlobalIndex> FaultLog::probe_ids() const {
  std::vector<GlobalIndex> ids(mesh_.probes.size());
  std::ranges::transform(mesh_.probes, ids.begin(), [&](const FaceProbe& probe) {
    return mesh_.faces[probe.face].id() * std::ssize(problem_.fault_receivers.list) +
           static_cast<GlobalIndex>(probe.receiver);
  });
  return ids;
}

void FaultLog::add_sums(const std::vector<FaceMeans>& means, std::vector<BinnedSum>& sums) const {
  std::array<BinnedSum, sum_count> added;
  for (const std::size_t f : own_) {
    if (means[f].slip_size == 0) continue;
    const Face& face = mesh_.faces[f];
    added[0] += face.area * means[f].slip_size;
    added[1] += face.area * means[f].slip_size * face.rigidity();
    added[2] += face.area * means[f].friction_work;
    added[3] += face.area * means[f].load_work;
  }
  sums.insert(sums.end(), added.begin(), added.end());
}

void FaultLog::after_tick(std::int64_t tick) {
  tick_ = tick;
  const bool sums = tick % sum_stride_ == 0;
  const bool slips = slip_stride_ > 0 && tick % slip_stride_ == 0;
  if (!sums && !slips) return;
  const std::vector<FaceMeans> means = stepper_.means();
  if (sums) add_sums(means, sums_);
  for (std::size_t i = 0; i < own_.size() && slips; ++i) {
    const double* const slip = means[own_[i]].slip;
    slips_[i].push_back({static_cast<float>(slip[0]), static_cast<float>(slip[1])});
  }
}

RuptureAtTime FaultLog::totals() const {
  std::vector<BinnedSum> sums;
  add_sums(stepper_.means(), sums);
  const std::vector<double> all = BinnedSum::over_ranks(domain_.comm, sums);
  return {time_at(tick_), all[0], all[1], 0, all[2], all[3]};
}

std::vector<double> FaultLog::all_sums() const {
  std::vector<double> all = earlier_sums_;
  std::ranges::copy(BinnedSum::over_ranks(domain_.comm, sums_), std::back_inserter(all));
  return all;
}

std::vector<RuptureAtTime> FaultLog::history() const {
  const std::vector<double> sums = all_sums();
  std::vector<RuptureAtTime> rows = {{time_at(0)}};
  for (std::size_t i = 0; i < sums.size(); i += sum_count)
    rows.push_back({time_at(std::ssize(rows) * sum_stride_), sums[i], sums[i + 1], 0, sums[i + 2],
                    sums[i + 3]});
  if (tick_ % sum_stride_ != 0) rows.push_back(totals());
  for (std::size_t i = 1; i < rows.size(); ++i) {
    const RuptureAtTime& next = rows[std::min(i + 1, rows.size() - 1)];
    rows[i].moment_rate = (next.moment - rows[i - 1].moment) / (next.time - rows[i - 1].time);
  }
  return rows;
}

Seismograms FaultLog::series() const {
  const std::size_t receivers = problem_.fault_receivers.list.size();
  const auto count = static_cast<std::size_t>(problem_.end_time / mesh_.sample_interval + 1e-6) + 1;
  const std::vector<GlobalIndex> ids = domain_.comm.gather(probe_ids());
  const std::vector<double> samples =
      domain_.comm.gather(stepper_.read_samples(static_cast<std::int64_t>(count)));
  if (receivers == 0 || !domain_.comm.is_root()) return {};
  Seismograms series{std::vector<double>(count), blank_channels()};
  for (std::size_t k = 0; k < count; ++k)
    series.times[k] = static_cast<double>(k) * mesh_.sample_interval;
  for (Channel& channel : series.channels) channel.values.resize(receivers * count);
  std::map<GlobalIndex, std::size_t> in_order;
  std::vector<int> shares(receivers);
  for (std::size_t p = 0; p < ids.size(); ++p) {
    in_order[ids[p]] = p;
    ++shares[ids[p] % receivers];
  }
  for (const auto& [id, p] : in_order) {
    const std::size_t r = id % receivers;
    for (std::size_t i = 0; i < count * recorded_rows; ++i) {
      series.channels[i % recorded_rows].values[r * count + i / recorded_rows] +=
          samples[p * count * recorded_rows + i] / shares[r];
    }
  }
  add_sizes(series.channels);
  return series;
}

KinematicRupture FaultLog::kinematic() const {
  KinematicRupture rupture{
      mesh_.first_time, static_cast<double>(slip_stride_) * domain_.clock.tick, {}};
  for (std::size_t i = 0; i < slips_.size(); ++i) {
    const Face& face = mesh_.faces[own_[i]];
    rupture.subfaults.push_back({pieces_.numbers[i], centre_of(face.corners),
                                 face.frame[along_strike], face.frame[along_normal], face.area,
                                 face.rigidity(),
                                 (face.walls[0].density + face.walls[1].density) / 2, slips_[i]});
  }
  return rupture;
}

void FaultLog::save(const StateWriter& state) const {
  const std::vector<GlobalIndex> ids = own_ids();
  const std::size_t width = std::size_t{state_rows} * mesh_.rule.size();
  const std::vector<double> rows = stepper_.read_state();
  state.array("fault", ids, width, [&](std::size_t first, std::size_t count, double* values) {
    for (std::size_t i = 0; i < count; ++i)
      std::copy_n(&rows[own_[first + i] * width], width, values + i * width);
  });
  if (tick_ >= sum_stride_) state.list("fault_sums", all_sums());
  if (slip_stride_ > 0 && tick_ >= slip_stride_) {
    state.array("fault_slips", ids, 2 * (tick_ / slip_stride_),
                [&](std::size_t first, std::size_t count, double* values) {
                  for (const auto& face : std::span(slips_).subspan(first, count)) {
                    for (const auto& slip : face) values = std::ranges::copy(slip, values).out;
                  }
                });
  }
  if (problem_.fault_receivers.list.empty()) return;
  const std::int64_t samples = mesh_.samples_until(time_at(tick_));
  state.array("fault_probes", probe_ids(), samples * recorded_rows, stepper_.read_samples(samples));
}

void FaultLog::restore(const StateReader& state, std::int64_t tick) {
  tick_ = tick;
  std::vector<GlobalIndex> ids(mesh_.faces.size());
  std::ranges::transform(mesh_.faces, ids.begin(), &Face::id);
  stepper_.write_state(state.array("fault", ids, std::size_t{state_rows} * mesh_.rule.size()));
  earlier_sums_ = tick >= sum_stride_ ? state.list("fault_sums") : std::vector<double>();
  sums_.clear();
  for (auto& face : slips_) face.clear();
  if (slip_stride_ > 0 && tick >= slip_stride_) {
    const std::int64_t count = tick / slip_stride_;
    state.array("fault_slips", own_ids(), 2 * count, [&](std::size_t i, const double* values) {
      for (std::int64_t k = 0; k < count; ++k)
        slips_[i].push_back(
            {static_cast<float>(values[2 * k]), static_cast<float>(values[2 * k + 1])});
    });
  }
  if (problem_.fault_receivers.list.empty()) return;
  const std::int64_t samples = mesh_.samples_until(time_at(tick));
  stepper_.write_samples(state.array("fault_probes", probe_ids(), samples * recorded_rows),
                         samples);
}

}  // namespace seiche::wave::fault
