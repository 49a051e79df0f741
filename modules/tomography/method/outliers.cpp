#include "modules/tomography/method/outliers.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "core/base/format.hpp"

namespace seiche::tomography {
namespace {

// A bin is the exponent and the first five bits of the fraction of a positive float.
constexpr int dropped_bits = 18;
constexpr std::int64_t bin_of(float value) {
  return std::bit_cast<std::uint32_t>(value) >> dropped_bits;
}
constexpr std::int64_t lowest_bin = bin_of(0x1p-40F);
constexpr std::int64_t bins = bin_of(0x1p40F) - lowest_bin;

double lower_edge(std::int64_t bin) {
  return std::bit_cast<float>(static_cast<std::uint32_t>(bin + lowest_bin) << dropped_bits);
}

}  // namespace

MagnitudeHistograms::MagnitudeHistograms(int groups) : counts_(groups * bins) {}

void MagnitudeHistograms::add(double value, int group) {
  const std::int64_t bin = bin_of(static_cast<float>(std::abs(value))) - lowest_bin;
  ++counts_[group * bins + std::clamp<std::int64_t>(bin, 0, bins - 1)];
}

std::int64_t MagnitudeHistograms::count(int group) const {
  const auto first = counts_.begin() + group * bins;
  return std::accumulate(first, first + bins, std::int64_t{0});
}

double MagnitudeHistograms::median(int group) const {
  double rest = static_cast<double>(count(group)) / 2;
  for (std::int64_t bin = 0; bin < bins && rest > 0; ++bin) {
    const auto here = static_cast<double>(counts_[group * bins + bin]);
    if (here >= rest) return std::lerp(lower_edge(bin), lower_edge(bin + 1), rest / here);
    rest -= here;
  }
  return 0;
}

void ResidualSums::add(double before, double after, bool mispick) {
  for (std::size_t first = mispick ? 3 : 0; first < sums_.size(); first += 3) {
    sums_[first] += 1;
    sums_[first + 1] += before * before;
    sums_[first + 2] += after * after;
  }
}

double ResidualSums::rms(std::size_t place) const {
  return std::sqrt(sums_[place] / sums_[place / 3 * 3]);
}

std::string ResidualSums::describe() const {
  return formatted("{:.3g} s before and {:.3g} s after", before(), after()) +
         (mispicks() == 0
              ? ""
              : formatted("; with the mispicks, {:.3g} s and {:.3g} s", rms(4), rms(5)));
}

}  // namespace seiche::tomography
