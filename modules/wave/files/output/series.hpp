// The results that are series in time.
#pragma once

#include "core/parallel/context.hpp"
#include "modules/wave/files/settings.hpp"
#include "modules/wave/wave.hpp"

namespace seiche::wave {

struct ColumnLabel {
  std::string name;
  std::string meaning;
  std::string units;
  std::string standard_name = {};
};

/// A variable along one dimension, with value(row) for each of the rows.
template <class Row, class Value>
void add_column(const NcFile& file, const std::string& dimension, const std::vector<Row>& rows,
                const Value& value, const ColumnLabel& label) {
  std::vector<double> values(rows.size());
  std::ranges::transform(rows, values.begin(), value);
  file.add_variable(label.name, NcType::float64, {dimension})
      .describe(label.meaning, label.units, label.standard_name)
      .write(values);
}

/// The dimensions `receiver` and `time`, with the names, places and times. `moved` says what
/// Receiver::moved means.
void describe_receivers(const NcFile& file, const std::vector<Receiver>& receivers,
                        const std::vector<double>& times, const std::string& moved);

/// Collective. Writes receivers.nc if there are receivers, and the SAC files if they are wanted.
void write_seismograms(Context& context, const Settings& settings, Solver& solver);

/// Collective. Writes energy.nc if an interval has ended.
void write_energy(Context& context, const Solver& solver);

/// Writes sac/RECEIVER.CHANNEL.sac for each receiver of a channel of `own`. With a projection, the
/// channels along x and y are left out in favour of east and north.
void write_sac(OutputDirectory& output, const Problem& problem, const Projection& geography,
               const Seismograms& own, const Channel& channel);

}  // namespace seiche::wave
