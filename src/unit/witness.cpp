#include "unit/witness.hpp"

#include <algorithm>
#include <set>

#include "base/encoding.hpp"

namespace jitcast {

std::vector<const Header*> Witness::headers() const {
  std::vector<const Header*> read;
  for (const Header& file : files) {
    if (file.text) read.push_back(&file);
  }
  return read;
}

std::vector<std::string> Witness::probed() const {
  std::set<std::string> spellings;
  for (std::size_t at = 0; at < questions.size(); ++at) {
    const std::uint32_t file = answers[at];
    if (file != NoFile && file != 0 && !files[file].text) spellings.insert(questions[at].spelling);
  }
  return {spellings.begin(), spellings.end()};
}

Digest Witness::hash() const {
  // Slots matter only to #include_next, and then only by their order.
  std::set<std::uint32_t> slots;
  const std::vector<const Header*> read = headers();
  if (std::any_of(questions.begin(), questions.end(),
                  [](const Question& it) { return it.kind == Question::Kind::Next; })) {
    slots.insert(0);
    for (const Header* file : read) slots.insert(file->standing.slot);
  }
  Encoder encoder;
  encoder(questions, answers);
  for (const Header* file : read) {
    const Standing& it = file->standing;
    encoder(file->name, file->text->digest, it.search, it.identity,
            std::distance(slots.begin(), slots.find(it.slot)));
  }
  return Digest::of(encoder.take());
}

}  // namespace jitcast
