// NetCDF, HDF5 and UDUNITS serve one thread at a time. Where several threads use files, each does
// so during its turn. A main thread can hold one throughout, and pause it while it computes.
#pragma once

namespace seiche {

/// Waits until no other thread has a turn. A thread may begin one within another.
class FileTurn {
 public:
  FileTurn();
  FileTurn(const FileTurn&) = delete;
  FileTurn& operator=(const FileTurn&) = delete;
  ~FileTurn();
};

/// Gives up this thread's turn, if it has one, and waits for it again at the end.
class FilePause {
 public:
  FilePause();
  FilePause(const FilePause&) = delete;
  FilePause& operator=(const FilePause&) = delete;
  ~FilePause();

 private:
  int turns_;
};

}  // namespace seiche
