#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/base/selection.hpp"

namespace seiche {

/// NetCDF's own type numbers; `other` stands for every user-defined type.
enum class NcType {
  other,
  int8,
  character,
  int16,
  int32,
  float32,
  float64,
  uint8,
  uint16,
  uint32,
  int64,
  uint64,
  string
};

template <class T>
constexpr NcType nc_type_of() {
  if constexpr (std::is_same_v<T, double>) return NcType::float64;
  if constexpr (std::is_same_v<T, float>) return NcType::float32;
  if constexpr (std::is_same_v<T, std::int64_t>) return NcType::int64;
  if constexpr (std::is_same_v<T, std::int32_t>) return NcType::int32;
  if constexpr (std::is_same_v<T, std::int16_t>) return NcType::int16;
  if constexpr (std::is_same_v<T, std::int8_t>) return NcType::int8;
  if constexpr (std::is_same_v<T, char>) return NcType::character;
  return NcType::other;
}

struct NcDimension {
  std::string name;
  std::size_t size = 0;
  bool unlimited = false;
  int id = -1;            ///< tells it from namesakes in other groups
  std::string path = {};  ///< as a variable's
  /// Under a Selection of one index: that index, and how many others the file has.
  std::size_t first = 0;
  std::size_t hidden = 0;
  /// Under a Selection of several, which GriddedVariable adds up.
  std::vector<std::size_t> summed = {};
};

class NcVariable;
using NcTest = bool (*)(const NcVariable&);

namespace detail {
/// What a file shares with its variables.
struct NcView {
  bool reopened = false;  // to be updated
  std::vector<NcDimension> selected = {};
  std::string selection_table = {};
  // To find these, NetCDF passes over all variables, which is too slow to do for each of them.
  bool read_only = false;
  mutable std::map<int, NcDimension> dimensions = {};
  std::map<NcTest, std::vector<std::pair<int, int>>> passed = {};  // groups and identifiers
};
}  // namespace detail

/// A box of a variable, one number for each of its dimensions. Empty lists mean all of it.
struct Slab {
  std::vector<std::size_t> start = {};
  std::vector<std::size_t> count = {};
};

/// A variable of an open NcFile, or the file's global attributes. Values convert between numeric
/// types but are otherwise as stored: nothing is unpacked or masked.
class NcVariable {
 public:
  std::string name() const;
  /// Its name in the root group, and otherwise such as "/ocean/salinity".
  std::string path() const;
  NcType type() const;
  bool is_numeric() const;
  std::vector<NcDimension> dimensions() const;
  /// The number of values in the slab.
  std::size_t size(const Slab& slab = {}) const;
  /// "file: variable 'name'", to begin a message.
  std::string where() const;
  std::string file_path() const;
  /// Whether its file has one of the classic formats, rather than HDF5's.
  bool is_classic() const;
  /// Hands all that has been written to its file to the operating system.
  void sync() const;

  /// The variable that one of its attributes names, as CF has it: by a path, absolute or relative,
  /// or else in its own group or the nearest enclosing one.
  std::optional<NcVariable> find_related(const std::string& name) const;
  /// Those of its own group and the enclosing ones, the nearest first.
  std::vector<NcVariable> visible_variables() const;
  /// Selection::table of its file.
  const std::string& selection_table() const { return view_->selection_table; }

  /// The names of a compound type's members; none for other types.
  std::vector<std::string> member_names() const;
  /// One member of a compound type, as a variable. A member that holds doubles or floats can be
  /// read as doubles.
  NcVariable member(const std::string& name) const;

  std::vector<std::string> attribute_names() const;
  /// Nothing if the attribute is absent or not text.
  std::optional<std::string> text_attribute(const std::string& name) const;
  /// Empty if the attribute is absent or not numeric.
  std::vector<double> numeric_attribute(const std::string& name) const;
  const NcVariable& set_attribute(const std::string& name, const std::string& text) const;
  const NcVariable& set_attribute(const std::string& name, const std::vector<double>& values,
                                  NcType type = NcType::float64) const;
  /// Sets `long_name` and `units`, and `standard_name` if given.
  const NcVariable& describe(const std::string& long_name, const std::string& units,
                             const std::string& standard_name = "") const;
  void remove_attribute(const std::string& name) const;
  void copy_attribute(const NcVariable& source, const std::string& name) const;

  template <class T>
  void read(T* values, const Slab& slab = {}) const {
    transfer(Direction::read, nc_type_of<T>(), values, slab);
  }
  template <class T>
  std::vector<T> read(const Slab& slab = {}) const {
    std::vector<T> values(size(slab));
    read(values.data(), slab);
    return values;
  }
  template <class T>
  void write(const T* values, const Slab& slab = {}) const {
    transfer(Direction::write, nc_type_of<T>(), const_cast<T*>(values), slab);
  }
  template <class T>
  void write(const std::vector<T>& values, const Slab& slab = {}) const {
    require_size(values.size(), slab);
    write(values.data(), slab);
  }

  /// By any method.
  bool is_compressed() const;
  /// Keeps the unpacked chunks of one record in memory, up to 2 GiB. Without this, a compressed
  /// chunk that spans several records is unpacked again for each.
  void cache_record_chunks() const;

  /// For a new variable that will be written completely, but in parts. Without this, NetCDF-4
  /// first writes the fill value to all of it.
  const NcVariable& skip_fill() const;

  /// A string variable, or a character array whose last dimension runs along each text.
  std::vector<std::string> read_texts(const Slab& slab = {}) const;
  /// For a string variable.
  void write_texts(const std::vector<std::string>& texts) const;

 private:
  friend class NcFile;
  enum class Direction { read, write };
  NcVariable(int group, int id, std::shared_ptr<const detail::NcView> view)
      : group_(group), id_(id), view_(std::move(view)) {}
  std::vector<NcVariable> variables_in(const std::vector<int>& groups) const;
  NcDimension dimension(int id) const;
  /// As the file counts, with every dimension.
  Slab resolve(const Slab& slab) const;
  void require_size(std::size_t values, const Slab& slab) const;
  void transfer(Direction direction, NcType type, void* values, const Slab& slab) const;
  void check(int status, Direction direction = Direction::read) const;

  bool is_harmed_by_netcdf() const;
  int stored_type() const;
  void read_member(double* values, const Slab& slab) const;

  int group_;
  int id_;
  std::shared_ptr<const detail::NcView> view_;
  int member_type_ = 0;  // none unless this is a member
  std::size_t member_offset_ = 0;
};

/// An open NetCDF file. Faults in reading are InputErrors, faults in writing SystemErrors.
class NcFile {
 public:
  /// `flat` is CDF-5, which has no strings but lets processes write different parts at once.
  enum class Format { netcdf4, flat };

  /// Refuses a file that is cut off, and says what a file is that is not NetCDF. A dimension of
  /// which one index is selected has the length 1 in every variable.
  static NcFile open(const std::filesystem::path& path, const Selection& selection = {});
  /// Its last record may be unfinished.
  static NcFile open_to_update(const std::filesystem::path& path, const Selection& selection = {});
  static NcFile create(const std::filesystem::path& path, Format format = Format::netcdf4);

  NcFile(NcFile&& other) noexcept;
  NcFile& operator=(NcFile&& other) noexcept;
  ~NcFile();
  /// Call it after writing: unlike the destructor, it reports a full disk.
  void close();

  const std::filesystem::path& path() const { return path_; }
  NcVariable global() const;
  /// Both of all groups, the root first.
  std::vector<NcVariable> variables() const;
  std::vector<NcDimension> dimensions() const;
  /// Those that pass a test of their names and attributes. A file that was opened remembers them.
  std::vector<NcVariable> variables(NcTest test) const;
  /// By its path, or by its name if the root or only one other group has that. Throws InputError
  /// if several do.
  std::optional<NcVariable> find_variable(const std::string& name) const;
  /// Throws, listing the file's variables, if there is none of this name.
  NcVariable variable(const std::string& name) const;
  std::optional<NcDimension> find_dimension(const std::string& path) const;

  /// Names may be paths, whose groups are made. A size of zero makes the dimension unlimited.
  void add_dimension(const std::string& name, std::size_t size) const;
  NcVariable add_variable(const std::string& name, NcType type,
                          const std::vector<std::string>& dimensions) const;

 private:
  NcFile(std::filesystem::path path, int id) : path_(std::move(path)), id_(id) {}
  static NcFile open_existing(const std::filesystem::path& path, int mode);
  static NcFile selected(NcFile file, const Selection& selection);
  /// The group that is to hold what has this path, and the name in it.
  std::pair<int, std::string> make_place(const std::string& path) const;
  void check_written(int status) const;

  std::filesystem::path path_;
  int id_ = -1;
  std::shared_ptr<detail::NcView> view_ = std::make_shared<detail::NcView>();
};

}  // namespace seiche
