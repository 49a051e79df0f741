// Irregular communication for set-up: items go to the rank that a function names.
#pragma once

#include <type_traits>
#include <vector>

#include "core/parallel/communicator.hpp"

namespace seiche {

/// The parts one after another. Each is freed once it is copied.
template <class T>
std::vector<T> joined(std::vector<std::vector<T>> parts) {
  if (parts.size() == 1) return std::move(parts[0]);
  std::size_t total = 0;
  for (const std::vector<T>& part : parts) total += part.size();
  std::vector<T> items;
  items.reserve(total);
  for (std::vector<T>& part : parts) {
    items.insert(items.end(), part.begin(), part.end());
    part = std::vector<T>();
  }
  return items;
}

/// Collective. Sends each item to rank destination(item), and returns what arrives, by sender.
template <class T, class Destination>
std::vector<T> route(const Communicator& comm, std::vector<T> items,
                     const Destination& destination) {
  if (comm.size() == 1) return items;
  std::vector<std::vector<T>> parts(comm.size());
  for (const T& item : items) parts[destination(item)].push_back(item);
  items = std::vector<T>();
  return joined(comm.all_to_all(std::move(parts)));
}

/// Collective. Has each question answered by rank owner(question), and returns the answers in the
/// order of the questions. `answer_all` turns all the questions that a rank gets into their
/// answers.
template <class Question, class Owner, class AnswerAll>
auto ask_together(const Communicator& comm, const std::vector<Question>& questions,
                  const Owner& owner, const AnswerAll& answer_all) {
  using Answers = std::invoke_result_t<AnswerAll, const std::vector<Question>&>;
  if (comm.size() == 1) return answer_all(questions);
  std::vector<std::vector<Question>> parts(comm.size());
  for (const Question& question : questions) parts[owner(question)].push_back(question);
  parts = comm.all_to_all(std::move(parts));

  std::vector<Question> received;
  for (const auto& part : parts) received.insert(received.end(), part.begin(), part.end());
  Answers answers = answer_all(received);
  std::vector<Answers> replies(comm.size());
  auto next = answers.begin();
  for (int rank = 0; rank < comm.size(); next += parts[rank++].size()) {
    replies[rank].assign(next, next + parts[rank].size());
  }
  replies = comm.all_to_all(std::move(replies));

  answers.clear();
  std::vector<std::size_t> taken(comm.size());
  for (const Question& question : questions) {
    const auto rank = owner(question);
    answers.push_back(replies[rank][taken[rank]++]);
  }
  return answers;
}

/// The same where each question can be answered alone.
template <class Question, class Owner, class Answer>
auto ask(const Communicator& comm, const std::vector<Question>& questions, const Owner& owner,
         const Answer& answer) {
  return ask_together(comm, questions, owner, [&](const std::vector<Question>& received) {
    std::vector<std::invoke_result_t<Answer, const Question&>> answers;
    answers.reserve(received.size());
    for (const Question& question : received) answers.push_back(answer(question));
    return answers;
  });
}

}  // namespace seiche
