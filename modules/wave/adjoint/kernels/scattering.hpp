// The scattering integral (Zhao, Jordan, Olsen and Chen 2005, Bull. Seismol. Soc. Am. 95).
//
// With e the strain of an event and g that of a unit force at a station, both transformed in time,
// relative changes of a volume's speeds change the displacement along that force by
//   -2 volume (P tr e tr g  dln vp  +  2 mu (e : g - tr e tr g)  dln vs).
#pragma once

#include <memory>

#include "modules/wave/adjoint/method/scheme.hpp"

namespace seiche::wave::adjoint {

/// The spectra of strain for some events and one station, on the device. Nothing is collective.
class StrainSpectra {
 public:
  /// The first three fields are a station's, for forces along the axes.
  static constexpr int station_fields = 3;

  static double bytes_a_field(std::int64_t places, std::int64_t frequencies);

  /// `moduli` gives the volume times P and mu, for one of the points and one of the frequencies.
  StrainSpectra(const StrainPoints& points, std::int64_t frequencies, std::int64_t fields,
                const std::function<std::array<std::complex<double>, 2>(std::size_t, int)>& moduli);
  StrainSpectra(const StrainSpectra&) = delete;
  StrainSpectra& operator=(const StrainSpectra&) = delete;
  ~StrainSpectra();

  /// Makes a field the sum of the strains that are added, each with a weight for each frequency.
  void begin(std::int64_t field);
  void add(Shot& shot, std::span<const std::complex<double>> weights);
  void finish();

  /// The real part of the sum of that change, times `weights`, which are (row, frequency, force).
  /// Returns (row, vp or vs, point).
  std::vector<double> rows(std::int64_t event_field, std::span<const std::complex<double>> weights);

 private:
  struct Arrays;
  std::unique_ptr<Arrays> arrays_;
};

}  // namespace seiche::wave::adjoint
