#include "modules/ensemble/files/file_store.hpp"

#include <algorithm>
#include <fstream>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/host_threads.hpp"
#include "modules/ensemble/files/static_ensemble.hpp"

namespace seiche::ensemble {
namespace {

std::string scratch_name(int member) { return formatted("unpacked_{}", member + 1); }

/// Among local ensembles that each cover a whole grid.
template <class Local>
Local& local_of(std::span<Local> locals, int variable) {
  return *std::ranges::find_if(
      locals, [&](const LocalEnsemble& local) { return local.first_layer(variable) >= 0; });
}

}  // namespace

/// A member's fields as plain doubles.
class FileStore::Scratch {
 public:
  Scratch(std::filesystem::path path, const Layout& layout)
      : path_(std::move(path)), layout_(layout) {
    for (const StateVariable& variable : layout.variables)
      offsets_.push_back(offsets_.back() + layout.values(variable));
    file_.rdbuf()->pubsetbuf(nullptr, 0);  // so that a failure shows at once
    const auto contents = std::filesystem::exists(path_) ? std::ios::openmode{} : std::ios::trunc;
    file_.open(path_, std::ios::in | std::ios::out | std::ios::binary | contents);
  }

  enum class Transfer { read, write };

  Scratch& use(Transfer transfer, const Subdomain& part, int variable, std::span<double> field) {
    const Grid& grid = layout_.grids[part.grid];
    const std::size_t run = part.width == grid.width() ? part.columns() : part.width;
    const auto bytes = static_cast<std::streamsize>(sizeof(double) * run);
    for (std::size_t done = 0; done < field.size() && file_; done += run) {
      const std::size_t place = offsets_[variable] + done / part.columns() * grid.columns() +
                                part.grid_column(done % part.columns(), grid.width());
      char* const values = reinterpret_cast<char*>(&field[done]);
      file_.seekg(static_cast<std::streamoff>(sizeof(double) * place));
      if (transfer == Transfer::read) file_.read(values, bytes);
      if (transfer == Transfer::write) file_.write(values, bytes);
    }
    check();
    return *this;
  }

  void close() {
    file_.close();  // a file server may only now report a full disk
    check();
  }

 private:
  void check() const {
    if (!file_) throw SystemError("{}: cannot use this scratch file; is the disk full?", path_);
  }

  std::filesystem::path path_;
  const Layout& layout_;
  std::vector<std::size_t> offsets_{0};  // of the variables
  std::fstream file_;
};

FileStore::FileStore(Context& context, const EnsembleSettings& settings, const Model& model,
                     InflationFiles inflation_files)
    : context_(context),
      settings_(settings),
      model_(model),
      inflation_files_(std::move(inflation_files)),
      statistics_(statistics_files(inflation_files_)),
      names_(distinct_names(all_files(settings.members))),
      staged_(settings.members.size() + statistics_.size()),
      owners_{static_cast<int>(staged_.size()), context.comm().size()} {
  for (const StatisticsFile& file : statistics_) names_.push_back(file.name);
  for (int output = 0; output < std::ssize(staged_); ++output) {
    for (const std::string& name : names_of(output))
      staged_[output].push_back(context.output().staged_path(name));
  }
  for (int output = 0; output < owners_.files; ++output) {
    if (owners_.of(output) != context.comm().rank()) continue;
    own_outputs_.push_back(output);
    if (output < std::ssize(settings.members)) own_members_.push_back(output);
  }
}

std::span<const std::string> FileStore::names_of(std::size_t output) const {
  const std::size_t members = settings_.members.size();
  const std::size_t each = settings_.members[0].size();
  return output < members ? std::span(names_).subspan(output * each, each)
                          : std::span(names_).subspan(members * each + output - members, 1);
}

std::filesystem::path FileStore::scratch_path(int member) const {
  return context_.output().staged_path(scratch_name(member));
}

void FileStore::begin(const Schedule& schedule) {
  const bool at_once = context_.comm().size() == 1 && schedule.rounds == 1;
  const std::size_t memory_bytes = schedule.memory_bytes;
  collectively(context_.comm(), [&] {
    for (const int member : own_members_)
      std::filesystem::remove(scratch_path(member));  // of a run that was killed
    if (!WholeMembers::suit(settings_, model_.layout, memory_bytes)) return;
    whole_.emplace(own_members_, settings_, model_, memory_bytes);
    route_ = at_once ? Route::whole : Route::scratch;
    if (at_once) return;
    for (const int member : own_members_) context_.output().stage(scratch_name(member));
    whole_->read([&](int member, int variable, std::span<double> field) {
      Scratch(scratch_path(member), model_.layout)
          .use(Scratch::Transfer::write, model_.layout.whole(variable), variable, field)
          .close();
    });
  });
}

void FileStore::load_subdomains(std::size_t record, std::span<LocalEnsemble> locals) const {
  const Communicator& comm = context_.comm();
  if (settings_.is_static())
    return collectively(comm, [&] { load_background(settings_, model_, record, locals); });
  const FieldReader reader(model_.layout, model_.sources, {});
  std::optional<StateFile> file;
  std::optional<Scratch> scratch;
  const PatchExchange::Owner owner{
      [&](int member) {
        if (route_ == Route::scratch && record == settings_.first.record) {
          scratch.emplace(scratch_path(member), model_.layout);
        } else {
          file.emplace(settings_.paths_of(member).at_record(record));
        }
      },
      [&](const Subdomain& part, int variable, std::span<double> field) {
        if (scratch) scratch->use(Scratch::Transfer::read, part, variable, field);
        if (file) reader.beside(part).read(*file, variable, field);
      },
      [&] { file.reset(); }};
  PatchExchange(comm, model_.layout, locals, [](int) { return true; })
      .scatter(owners_, model_.layout.members, owner,
               [&](int member, int local, int variable, std::span<const double> field) {
                 locals[local].set(member, variable, field);
               });
}

void FileStore::load_record(int record, std::span<LocalEnsemble> locals) {
  load_subdomains(record, locals);
}

void FileStore::load(std::span<LocalEnsemble> locals) {
  if (whole_ && route_ == Route::whole) {
    whole_->read([&](int member, int variable, std::span<double> field) {
      local_of(locals, variable).set(member, variable, field);
    });
  } else {
    load_subdomains(settings_.first.record, locals);
  }
  if (settings_.is_static()) load_static_members(context_.comm(), settings_, model_, locals);
  collectively(context_.comm(), [&] {
    for (LocalEnsemble& local : locals) {
      for (const auto& [statistic, path] : inflation_files_) read_inflation(path, statistic, local);
    }
  });
}

void FileStore::create_outputs() {
  for (const int output : own_outputs_) {
    for (const std::string& name : names_of(output)) context_.output().stage(name);
    if (output < std::ssize(settings_.members)) continue;
    const StatisticsFile& contents = statistics_[output - settings_.members.size()];
    NcFile file = context_.create_netcdf(contents.name, contents.title);
    define_statistics(file, contents, model_, settings_.open_member(0));
    file.close();
  }
  for_each_on_host(std::ssize(own_members_), [&](std::int64_t i) {
    copy_state(settings_.paths_of(own_members_[i]), staged_[own_members_[i]]);
  });
}

void FileStore::save_patches(std::span<const LocalEnsemble> locals) const {
  const auto members = static_cast<int>(settings_.members.size());
  // A single rank has written whole members already.
  const int first = route_ == Route::whole ? members : 0;
  std::vector<int> fields(members - first, 1);
  for (const StatisticsFile& contents : statistics_)
    fields.push_back(static_cast<int>(contents.fields.size()));
  const auto give = [&](int file, int index, int variable, std::span<double> values) {
    const LocalEnsemble& local = locals[index];
    const int output = first + file;
    if (output >= members)
      return take_statistics(statistics_[output - members], local, variable, values);
    local.get(settings_.is_static() ? local.view().copy_of(Statistic::mean) : output, variable,
              values);
  };
  int output = 0;
  std::optional<StateFile> state;
  std::optional<Scratch> scratch;
  std::optional<NcFile> statistics;
  const auto open = [&](int file) {
    output = first + file;
    if (output >= members) {
      statistics = NcFile::open_to_update(staged_[output][0]);
    } else if (route_ == Route::scratch) {
      scratch.emplace(scratch_path(output), model_.layout);
    } else {
      state = StateFile::open_to_update(settings_.first.with_files(staged_[output]));
    }
  };
  const auto write = [&](const Subdomain& part, int variable, std::span<double> values) {
    const FieldSource& source = model_.sources[variable];
    if (state) state->find(source.terms[0], source.units).write(values, window_of(part));
    if (scratch) scratch->use(Scratch::Transfer::write, part, variable, values);
    if (statistics) {
      write_statistics(*statistics, statistics_[output - members],
                       model_.layout.variables[variable].name, part, values);
    }
  };
  const auto close = [&] {
    if (state) state->close();
    if (scratch) scratch->close();
    if (statistics) statistics->close();
    state.reset();
    scratch.reset();
    statistics.reset();
  };
  PatchExchange(context_.comm(), model_.layout, locals, [&](int variable) {
    return model_.layout.updates(variable);
  }).gather(owners_, fields, give, {open, write, close});
}

void FileStore::save(std::span<const LocalEnsemble> locals) {
  const Communicator& comm = context_.comm();
  if (!std::exchange(created_, true)) collectively(comm, [&] { create_outputs(); });
  if (whole_ && route_ == Route::whole) {
    whole_->write(staged_, [&](int member, int variable, std::span<double> field) {
      local_of(locals, variable).get(member, variable, field);
    });
  }
  save_patches(locals);
}

void FileStore::publish() {
  if (whole_ && route_ == Route::scratch) {
    whole_->write(staged_, [&](int member, int variable, std::span<double> field) {
      Scratch(scratch_path(member), model_.layout)
          .use(Scratch::Transfer::read, model_.layout.whole(variable), variable, field);
    });
    for (const int member : own_members_) std::filesystem::remove(scratch_path(member));
  }
  for (const int member : own_members_)
    model_.restart.apply(settings_.paths_of(member), staged_[member]);
  for (const int output : own_outputs_) {
    for (const std::string& name : names_of(output)) context_.output().publish(name);
  }
}

}  // namespace seiche::ensemble
