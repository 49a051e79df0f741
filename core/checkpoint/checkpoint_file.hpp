// The contents of one checkpoint. Rows are keyed by global index, so any ranks can read them.
//
// In the NetCDF file, a list NAME is the variable NAME. An array NAME is NAME(NAME_row, value) and
// NAME_id(NAME_row), in no particular order, and NAME_blocks(block, 4): for each run of rows its
// first row, its number of rows, and its least and greatest id.
//
// From format 2 on, an array with the ids and the width of the one before it shares that one's
// dimensions, ids and blocks; and a line with the checksum of all other bytes ends the file
// (detail/ending.hpp).
#pragma once

#include <filesystem>
#include <memory>

#include "core/base/error.hpp"
#include "core/base/netcdf.hpp"
#include "core/checkpoint/simulation.hpp"
#include "core/parallel/communicator.hpp"

namespace seiche {

/// All ranks throw it for a checkpoint that is of no use, though an older one may be.
class DamagedCheckpoint : public InputError {
 public:
  using InputError::InputError;
};

/// Collective. Runs `read` on the root, and throws its InputError as a DamagedCheckpoint.
void read_or_pass_over(const Communicator& comm, const std::function<void()>& read);

/// What a checkpoint says of itself.
struct CheckpointHeader {
  static constexpr int latest_format = 2;

  int format = latest_format;
  double time = 0;      ///< simulated seconds; 0 in format 1, which does not say
  std::string problem;  ///< the fingerprint
};

/// All calls are collective. Each rank writes its own rows, and holds at most 16 MB of them, or
/// one.
class CheckpointWriter final : public StateWriter {
 public:
  /// Only the root's path counts.
  CheckpointWriter(const Communicator& comm, const std::filesystem::path& path,
                   const CheckpointHeader& header);

  using StateWriter::array;
  void list(const std::string& name, const std::vector<double>& values) const override;
  void array(const std::string& name, std::span<const GlobalIndex> ids, std::size_t width,
             const RowSource& rows) const override;
  /// Completes the file.
  void close();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// All calls are collective, and throw InputError for what the file lacks. Each rank reads a share
/// of the file, and rows are sent to those who ask for them.
class CheckpointReader final : public StateReader {
 public:
  /// Throws DamagedCheckpoint unless the file is whole.
  CheckpointReader(const Communicator& comm, const std::filesystem::path& path);

  const std::filesystem::path& path() const;
  const CheckpointHeader& header() const { return header_; }

  using StateReader::array;
  bool has(const std::string& name) const override;
  std::vector<double> list(const std::string& name) const override;
  void array(const std::string& name, std::span<const GlobalIndex> ids, std::size_t width,
             const RowSink& rows) const override;

 private:
  struct State;
  std::shared_ptr<State> state_;
  CheckpointHeader header_;
};

}  // namespace seiche
