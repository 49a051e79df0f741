#include "modules/wave/adjoint/kernels/scattering.hpp"

#include "core/base/host_loops.hpp"
#include "core/layout/array.hpp"
#include "core/layout/pack.hpp"

namespace seiche::wave::adjoint {
namespace detail {

/// Arrays of spectra are (tile, frequency, value, place in the tile), with real and imaginary
/// parts as values of their own.
inline constexpr int tile_places = on_gpu ? 32 : pack_width<float>;
inline constexpr int strain_values = 2 * stress_count;
/// So many snapshots are transformed at once.
inline constexpr int strain_batch = 16;

SEICHE_INLINE std::int64_t spectral_place(std::int64_t place, int frequencies, int f, int values) {
  return (place / tile_places * frequencies + f) * values * tile_places + place % tile_places;
}

/// `weights` are (snapshot, frequency, part).
inline void transform(const float* strains, int snapshots, const float* weights,
                      std::int64_t places, int frequencies, float* spectra) {
  for_each_index(
      "seiche::wave::strain_spectra", places / pack_width<float>, KOKKOS_LAMBDA(std::int64_t item) {
        const std::int64_t place = item * pack_width<float>;
        for (int c = 0; c < stress_count; ++c) {
          Pack<float> values[strain_batch] = {};
          SEICHE_UNROLL
          for (int t = 0; t < strain_batch; ++t) {
            if (t < snapshots) values[t] = load(strains + (t * stress_count + c) * places + place);
          }
          for (int n = 0; n < 2 * frequencies; ++n) {
            float* const at = spectra + spectral_place(place, frequencies, n / 2, strain_values) +
                              (2 * c + n % 2) * tile_places;
            Pack<float> sum = load(at);
            SEICHE_UNROLL
            for (int t = 0; t < strain_batch; ++t)
              sum += weights[2 * t * frequencies + n] * values[t];
            store(at, sum);
          }
        }
      });
}

struct ComplexPack {
  Pack<float> re;
  Pack<float> im;

  SEICHE_INLINE static ComplexPack at(const float* values, int number) {
    return {load(values + 2 * number * tile_places), load(values + (2 * number + 1) * tile_places)};
  }
  SEICHE_INLINE ComplexPack operator*(const ComplexPack& b) const {
    return {re * b.re - im * b.im, re * b.im + im * b.re};
  }
  SEICHE_INLINE void add(float factor, const ComplexPack& b) {
    re += factor * b.re;
    im += factor * b.im;
  }
};

/// Rows that are summed in registers.
inline constexpr int rows_together = 4;

struct ScatteringKernel {
  const float* event;
  const float* station;
  const float* moduli;
  /// (row, frequency, force, part).
  const float* weights;
  std::int64_t places;
  int frequencies;
  /// (row, vp or vs, place).
  float* rows;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    const std::int64_t place = item * pack_width<float>;
    Pack<float> sums[rows_together][2] = {};
    for (int f = 0; f < frequencies; ++f) {
      const std::int64_t first = spectral_place(place, frequencies, f, strain_values);
      const float* const modulus = moduli + spectral_place(place, frequencies, f, 4);
      // The event's stress, in the parts that vp and vs scale. Small strains meet large moduli
      // first.
      ComplexPack shear[stress_count];
      ComplexPack trace{};
      for (int c = 0; c < 3; ++c) trace.add(1, ComplexPack::at(event + first, c));
      for (int c = 0; c < stress_count; ++c) {
        ComplexPack strain{};
        strain.add(c < 3 ? 2 : 1, ComplexPack::at(event + first, c));
        if (c < 3) strain.add(-2, trace);
        shear[c] = ComplexPack::at(modulus, 1) * strain;
      }
      const ComplexPack pressure = ComplexPack::at(modulus, 0) * trace;
      for (int force = 0; force < 3; ++force) {
        const float* const g = station + force * places * frequencies * strain_values + first;
        ComplexPack swelling{};
        ComplexPack by_vs{};
        for (int c = 0; c < stress_count; ++c) {
          if (c < 3) swelling.add(1, ComplexPack::at(g, c));
          by_vs.add(1, shear[c] * ComplexPack::at(g, c));
        }
        const ComplexPack by_vp = pressure * swelling;
        SEICHE_UNROLL
        for (int r = 0; r < rows_together; ++r) {
          const float* const w = weights + 2 * ((r * frequencies + f) * 3 + force);
          sums[r][0] += w[0] * by_vp.re - w[1] * by_vp.im;
          sums[r][1] += w[0] * by_vs.re - w[1] * by_vs.im;
        }
      }
    }
    SEICHE_UNROLL
    for (int n = 0; n < 2 * rows_together; ++n)
      store(rows + n * places + place, sums[n / 2][n % 2]);
  }
};

}  // namespace detail

struct StrainSpectra::Arrays {
  std::vector<std::int64_t> point_places;
  std::int64_t places;
  int frequencies;
  Array<float> spectra, moduli, strains, weights, rows;
  /// The field that is being made, and the weights of the strains that wait.
  std::int64_t field = 0;
  std::vector<float> waiting = {};

  std::int64_t field_values() const { return places * frequencies * detail::strain_values; }
  int waiting_strains() const { return static_cast<int>(waiting.size()) / (2 * frequencies); }
};

double StrainSpectra::bytes_a_field(std::int64_t places, std::int64_t frequencies) {
  return 1.0 * sizeof(float) * detail::strain_values * places * frequencies;
}

StrainSpectra::StrainSpectra(
    const StrainPoints& points, std::int64_t frequencies, std::int64_t fields,
    const std::function<std::array<std::complex<double>, 2>(std::size_t, int)>& moduli)
    : arrays_(std::make_unique<Arrays>()) {
  using detail::tile_places;
  Arrays& a = *arrays_;
  a.point_places = points.places;
  a.places = ceil_div<std::int64_t>(points.place_count, tile_places) * tile_places;
  a.frequencies = static_cast<int>(frequencies);
  a.spectra = make_unset_array<float>("seiche::wave::strain_spectra", fields * a.field_values());
  a.strains =
      make_array<float>("seiche::wave::strains", a.places * stress_count * detail::strain_batch);
  a.weights =
      make_array<float>("seiche::wave::spectral_weights", 2 * detail::strain_batch * frequencies);
  a.rows = make_array<float>("seiche::wave::kernel_rows", a.places * 2 * detail::rows_together);
  auto values = large_vector<float>("the moduli", 4 * a.places * frequencies);
  for_each_item_on_host(points.places.size(), [&](std::size_t p) {
    for (int f = 0; f < a.frequencies; ++f) {
      const auto both = moduli(p, f);
      const std::int64_t first = detail::spectral_place(points.places[p], a.frequencies, f, 4);
      for (std::int64_t n = 0; n < 4; ++n)
        values[first + n * tile_places] =
            static_cast<float>(n % 2 == 0 ? both[n / 2].real() : both[n / 2].imag());
    }
  });
  a.moduli = to_device("seiche::wave::complex_moduli", values);
}

StrainSpectra::~StrainSpectra() = default;

void StrainSpectra::begin(std::int64_t field) {
  arrays_->field = field;
  const std::int64_t size = arrays_->field_values();
  clear(Array<float>(arrays_->spectra.data() + field * size, size));
}

void StrainSpectra::add(Shot& shot, std::span<const std::complex<double>> weights) {
  Arrays& a = *arrays_;
  shot.take_strain(a.strains.data() + a.places * stress_count * a.waiting_strains(), a.places);
  for (const std::complex<double> weight : weights)
    a.waiting.insert(a.waiting.end(),
                     {static_cast<float>(weight.real()), static_cast<float>(weight.imag())});
  if (a.waiting_strains() == detail::strain_batch) finish();
}

void StrainSpectra::finish() {
  Arrays& a = *arrays_;
  copy_to_device(a.weights, a.waiting);
  detail::transform(a.strains.data(), a.waiting_strains(), a.weights.data(), a.places,
                    a.frequencies, a.spectra.data() + a.field * a.field_values());
  a.waiting.clear();
}

std::vector<double> StrainSpectra::rows(std::int64_t event_field,
                                        std::span<const std::complex<double>> weights) {
  using detail::rows_together;
  const Arrays& a = *arrays_;
  const std::size_t width = std::size_t{3} * a.frequencies;
  std::vector<double> found;
  for (; !weights.empty();
       weights = weights.subspan(std::min(weights.size(), rows_together * width))) {
    // Each row is scaled to suit single precision.
    std::vector<double> sizes;
    std::vector<float> scaled(2 * rows_together * width);
    for (std::size_t r = 0; r < rows_together && r * width < weights.size(); ++r) {
      double& size = sizes.emplace_back(1e-300);
      for (const auto weight : weights.subspan(r * width, width))
        size = std::max(size, std::abs(weight));
      for (std::size_t i = r * width; i < (r + 1) * width; ++i) {
        scaled[2 * i] = static_cast<float>(weights[i].real() / size);
        scaled[2 * i + 1] = static_cast<float>(weights[i].imag() / size);
      }
    }
    const Array<float> sent = to_device("seiche::wave::row_weights", scaled);
    for_each_index("seiche::wave::scattering", a.places / pack_width<float>,
                   detail::ScatteringKernel{a.spectra.data() + event_field * a.field_values(),
                                            a.spectra.data(), a.moduli.data(), sent.data(),
                                            a.places, a.frequencies, a.rows.data()});
    const std::vector<float> sums = to_host(a.rows, 0, 2 * sizes.size() * a.places);
    for (std::size_t n = 0; n < 2 * sizes.size(); ++n) {
      for (const std::int64_t place : a.point_places)
        found.push_back(-2 * sizes[n / 2] * sums[n * a.places + place]);
    }
  }
  return found;
}

}  // namespace seiche::wave::adjoint
