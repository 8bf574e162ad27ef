#include <runtime/checks/aliasing.hpp>
#include <runtime/checks/sums.hpp>
#include <runtime/checks/validate.hpp>
#include <runtime/checks/views.hpp>
#include <runtime/errors.hpp>

#include <algorithm>
#include <string>
#include <vector>

namespace mvr::detail {
namespace {

using std::int64_t;
using std::string;

// A selection's axes, the line, the fields, and a site's axes.
constexpr int max_terms = Selection::max_axes + 2 + Strides::max_site_axes;
// Views that slicing and transposing make need a few trials.
constexpr int64_t max_trials = 1 << 20;

// The bytes of a strided array, counted from its element 0.
class Region {
 public:
  explicit Region(int64_t element_bytes) : bytes_(element_bytes), high_(element_bytes) {}

  void add_axis(int64_t length, int64_t stride) {
    if (length <= 1) return;
    terms_[size_++] = {stride, length - 1};
    (stride < 0 ? low_ : high_) += stride * (length - 1);
  }

  [[nodiscard]] AddressRange range(const void *first) const {
    return {address_of(first) + low_, address_of(first) + high_};
  }

  bool operator==(const Region &other) const {
    const auto same = [](Term a, Term b) { return a.step == b.step && a.last == b.last; };
    return bytes_ == other.bytes_ &&
           std::equal(terms_, terms_ + size_, other.terms_, other.terms_ + other.size_, same);
  }

  // Two elements meet if their indices differ along some axis, and along none after it.
  [[nodiscard]] bool overlaps_itself() const {
    Term sorted[max_terms];
    std::transform(terms_, terms_ + size_, sorted,
                   [](Term term) { return Term{std::abs(term.step), term.last}; });
    std::sort(sorted, sorted + size_, [](Term a, Term b) { return a.step < b.step; });
    Sums<2 * max_terms> earlier;  // the differences along the earlier axes, plus `span`
    int64_t span = 0, trials = max_trials;
    for (int a = 0; a < size_; ++a) {
      const auto [step, last] = sorted[a];
      if (step < span + bytes_) {
        Sums all = earlier;
        all.add(step, last - 1);
        all.simplify();
        if (all.reach(span - step - (bytes_ - 1), span - step + (bytes_ - 1), trials)) return true;
      }
      earlier.add(step, 2 * last);
      span += step * last;
    }
    return false;
  }

  [[nodiscard]] bool meets(const void *first, const Region &other, const void *others_first,
                           int64_t &trials) const {
    const AddressRange own = range(first), others = other.range(others_first);
    if (!own.meets(others)) return false;
    Sums<2 * max_terms> offsets;
    for (const Region *region : {this, &other}) {
      for (int a = 0; a < region->size_; ++a)
        offsets.add(region->terms_[a].step, region->terms_[a].last);
    }
    return elements_meet(offsets, static_cast<int64_t>(others.end - own.begin), bytes_,
                         other.bytes_, trials);
  }

 private:
  Term terms_[max_terms];
  int size_ = 0;
  int64_t bytes_, low_ = 0, high_;
};

// One pointer of an argument, and all that it leads to.
struct Part {
  AddressRange range;
  int argument;
  int64_t entry;
};

// All the arguments of a call: its vectors, and then its numbers, which are checked against the
// vectors alone.
class Arguments {
 public:
  Arguments(const Functor &functor, const Call &call, int64_t total)
      : functor_(functor), call_(call), selection_(*call.selected), fields_(call.fields()) {
    for (int i = 0; i < functor.coefficients.size; ++i) {
      const NumberInfo &info = functor.coefficients[i];
      add_numbers(info.name, call.coefficients[i].data, false, info.words, total,
                  call.coefficients[i].stride);
    }
    for (int i = 0; i < functor.results.size; ++i) {
      const NumberInfo &info = functor.results[i];
      add_numbers(info.name, call.results[i], true, info.words, total * call.weights.count, 1);
    }
    if (call.has_segments()) {
      add_numbers("offsets", selection_.offsets, false, 1,
                  (selection_.are_apart ? fields_ : selection_.segments) + 1, 1);
      const AddressRange offsets = numbers_.back().region.range(selection_.offsets);
      for (const Numbers &other : numbers_) {
        if (other.is_written && other.region.range(other.data).meets(offsets))
          refuse_overlap(other.name, "offsets");
      }
    }
  }

  // Goes through the parts by their lowest addresses, so only those whose ranges meet are compared.
  void check_overlaps() const {
    std::vector<Part> parts = all_parts();
    std::sort(parts.begin(), parts.end(),
              [](const Part &a, const Part &b) { return a.range.begin < b.range.begin; });
    for (const Part &part : parts) {
      if (is_vector(part) && is_written(part) && (part.entry == 0 || selection_.are_apart) &&
          region_of(part).overlaps_itself()) {
        refuse_own_overlap(name(part), "those of its view do");
      }
    }
    std::vector<const Part *> open[2];  // those that are only read, and those that are written
    for (const Part &part : parts) {
      for (int written = is_written(part) ? 0 : 1; written < 2; ++written) {
        auto &earlier = open[written];
        const auto has_ended = [&](const Part *other) { return !other->range.meets(part.range); };
        earlier.erase(std::remove_if(earlier.begin(), earlier.end(), has_ended), earlier.end());
        for (const Part *other : earlier) written ? check(*other, part) : check(part, *other);
      }
      open[is_written(part) ? 1 : 0].push_back(&part);
    }
  }

  // The elements or sites in each line of an entry of a list.
  [[nodiscard]] int64_t line_length(int argument, int64_t entry) const {
    const int64_t n =
        selection_.are_apart ? selection_.offsets[entry + 1] - selection_.offsets[entry] : call_.n;
    return functor_.vectors[argument].length(call_.vectors[argument], n);
  }

 private:
  struct Numbers {
    const char *name;
    const void *data;
    bool is_written;
    Region region;
  };

  void add_numbers(const char *name, const void *data, bool is_written, int64_t words,
                   int64_t count, int64_t stride) {
    Region region(words * word_bytes);
    region.add_axis(count, stride * words * word_bytes);
    numbers_.push_back({name, data, is_written, region});
  }

  [[nodiscard]] std::vector<Part> all_parts() const {
    std::vector<Part> parts;
    const auto add = [&](int argument, int64_t entry) {
      Part part{{}, argument, entry};
      part.range = region_of(part).range(pointer(part));
      parts.push_back(part);
    };
    for (int i = 0; i < functor_.vectors.size; ++i) {
      for (int64_t v = 0; v < call_.vectors[i].pointers(fields_); ++v) {
        if (line_length(i, v) > 0) add(i, v);
      }
    }
    for (std::size_t k = 0; k < numbers_.size(); ++k)
      add(functor_.vectors.size + static_cast<int>(k), 0);
    return parts;
  }

  [[nodiscard]] Region region_of(const Part &part) const {
    if (!is_vector(part)) return numbers(part).region;
    const VectorInfo &info = functor_.vectors[part.argument];
    const VectorArgument &x = call_.vectors[part.argument];
    const int64_t n = line_length(part.argument, part.entry);
    Region region(info.element_bytes);
    if (info.order.is_grouped() || info.is_gathered) {
      region.add_axis(info.extent(n), info.element_bytes);
    } else {
      region.add_axis(n, x.strides->site);
      int kept = 0;
      for (const int length : info.site_shape) {
        if (length > 1) region.add_axis(length, x.strides->components[kept++]);
      }
    }
    for (int a = 0; a < selection_.axes; ++a) {
      if (a < selection_.batch_axes || selection_.axis[a].step == 0)  // the others go along a line
        region.add_axis(selection_.axis[a].length, x.strides->axes[a]);
    }
    if (!x.listed) region.add_axis(fields_, x.stride * info.element_bytes);
    return region;
  }

  void check(const Part &written, const Part &other) const {
    if (!is_vector(written) && !is_vector(other)) return;
    const Region own = region_of(written), others = region_of(other);
    const bool are_vectors = is_vector(written) && is_vector(other);
    if (are_vectors && written.entry == other.entry && pointer(written) == pointer(other) &&
        own == others &&
        functor_.vectors[written.argument].format == functor_.vectors[other.argument].format) {
      return;
    }
    int64_t trials = max_trials;
    if (!own.meets(pointer(written), others, pointer(other), trials)) return;
    const string entries =
        !are_vectors ? ""
                     : name_entries(name(written), call_.vectors[written.argument], name(other),
                                    call_.vectors[other.argument], {written.entry, other.entry});
    if (trials <= 0) {
      refuse(string(name(written)) + " is written, and its strides are too irregular to prove it " +
             "apart from " + name(other) + entries);
    }
    if (written.argument == other.argument)
      refuse_own_overlap(name(written), "two entries of its list do" + entries);
    if (are_vectors && functor_.vectors[other.argument].is_gathered)
      refuse_overlap(name(written), name(other), ", which is gathered" + entries);
    refuse_overlap(name(written), name(other),
                   (are_vectors ? ", and is not the same vector" : "") + entries);
  }

  [[nodiscard]] bool is_vector(const Part &part) const {
    return part.argument < functor_.vectors.size;
  }
  [[nodiscard]] const Numbers &numbers(const Part &part) const {
    return numbers_[part.argument - functor_.vectors.size];
  }
  [[nodiscard]] bool is_written(const Part &part) const {
    return is_vector(part) ? functor_.vectors[part.argument].written : numbers(part).is_written;
  }
  [[nodiscard]] const char *name(const Part &part) const {
    return is_vector(part) ? functor_.vectors[part.argument].name : numbers(part).name;
  }
  [[nodiscard]] const void *pointer(const Part &part) const {
    return is_vector(part) ? call_.vectors[part.argument].pointer(part.entry) : numbers(part).data;
  }

  const Functor &functor_;
  const Call &call_;
  const Selection &selection_;
  int64_t fields_;
  std::vector<Numbers> numbers_;
};

}  // namespace

int long_site_axes(const VectorInfo &info) {
  return static_cast<int>(std::count_if(info.site_shape.begin(), info.site_shape.end(),
                                        [](int length) { return length > 1; }));
}

Strides strides_of(const VectorInfo &info, int64_t inc) {
  Strides strides{inc * info.element_bytes, {}, {}, 0, 0};
  for (int a = info.site_shape.size, kept = long_site_axes(info); a-- > 0;) {
    if (info.site_shape[a] > 1) strides.components[--kept] = strides.site;
    strides.site *= info.site_shape[a];
  }
  return strides;
}

std::uintptr_t address_bits(const VectorInfo &info, const VectorArgument &x, const Call &call) {
  const int64_t fields = call.fields();
  std::uintptr_t bits = info.order.is_grouped() ? 0 : x.strides->site;
  if (fields > 1) bits |= static_cast<std::uintptr_t>(x.stride) * info.element_bytes;
  for (const int64_t stride : x.strides->axes) bits |= stride;
  for (int64_t v = 0; v < x.pointers(fields); ++v) bits |= address_of(x.pointer(v));
  return bits;
}

void check_view(const Functor &functor, const Call &call, int64_t total) {
  Call numbers = call;
  numbers.n = 0;
  check_aliasing(functor, numbers, total, nullptr);
  if (call.count == 0) return;
  const Arguments arguments(functor, call, total);
  for (int i = 0; call.n > 0 && i < functor.vectors.size; ++i) {
    const VectorInfo &info = functor.vectors[i];
    const VectorArgument &x = call.vectors[i];
    const int64_t fields = call.fields();
    if (info.length(x, call.n) == 0) continue;
    if (x.listed) {
      check_list(info.name, x);
    } else {
      check_step(info.name, "_stride", x.stride, static_cast<double>(fields) * info.element_bytes);
    }
    for (int64_t v = 0; v < x.pointers(fields); ++v) {
      if (x.pointer(v) == nullptr) refuse(name_of(info.name, x, v) + " is null");
      if (info.order.is_grouped() || info.is_gathered)
        validate(info, {x.pointer(v), 1, 0, false}, arguments.line_length(i, v), 1);
    }
    if ((info.order.is_grouped() || info.is_gathered) &&
        address_bits(info, x, call) % info.alignment != 0) {
      refuse(string(info.name) + "'s strides leave vectors not aligned to " +
             std::to_string(info.alignment) + " bytes");
    }
  }
  arguments.check_overlaps();
}

void check_offsets(const int64_t *offsets, int64_t segments, int64_t n, int site) {
  for (int64_t i = 0, before = 0; i <= segments; before = offsets[i++]) {
    const int64_t offset = offsets[i];
    if (offset >= before && offset <= n && (site == 1 || offset % site == 0)) continue;
    refuse("offsets[" + std::to_string(i) + "] is " + std::to_string(offset) + ", which " +
           (offset < 0        ? "is negative"
            : offset < before ? "is less than the " + std::to_string(before) + " before it"
            : offset > n      ? "is past the end at " + std::to_string(n)
                              : "is not a whole number of sites of " + std::to_string(site)));
  }
}

void check_offsets_apart(const Scan &scan, const ScanCall &call) {
  const Footprint offsets{{call.offsets, 1, 0, false}, call.segments + 1, 1, word_bytes};
  if (call.n > 0 && share_bytes({call.y, call.n, call.count, scan.element_bytes}, offsets))
    refuse_overlap("y", "offsets");
}

}  // namespace mvr::detail
