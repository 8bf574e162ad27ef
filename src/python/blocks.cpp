#include <mvreduce/blocks.h>
#include <python/blocks.hpp>
#include <python/coefficients.hpp>

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

namespace mvr::python {
namespace {

mvr_storage storage_of(const Vectors &x) {
  constexpr const char *dtypes[] = {"float32", "float64",  "complex64", "complex128",
                                    "float16", "bfloat16", "complex32"};
  const std::string own = x.first().dtype.text();
  const auto *found = std::find(std::begin(dtypes), std::end(dtypes), own);
  if (found == std::end(dtypes))
    x.label.wrong_type("is " + own + ", which is no floating type of a block");
  return static_cast<mvr_storage>(MVR_STORAGE_S + (found - dtypes));
}

// X and Y of a batch of problems. The last axis of each one's batch counts its vectors, unless Y is
// a single vector.
class Blocks {
 public:
  Blocks(Call &call, nb::handle given_x, nb::handle given_y, bool writes_y, bool y_is_one_vector)
      : x_(given_x, {call.function, "x"}), y_(given_y, {call.function, "y"}) {
    if (writes_y) y_.mark_written();
    call.consider(x_.first());
    call.consider(y_.first());
    call.consider_out();
    for (Vectors *side : {&x_, &y_}) {
      storage_of(*side);
      call.admit(*side);
      side->read_as({side->first().dtype.bytes()});
      if (side == &y_ && y_is_one_vector) y_.add_axis();
      if (side->batch.size() == 0)
        side->label.wrong_value("needs an axis of vectors before that of their elements");
      problems = joined_batch(problems, side->batch.without_last(1), side->label);
    }
    y_.require_length_of(x_);
    dtype = x_.first().dtype.is_complex() ? complex128 : float64;
    const Dtype of_x = x_.first().dtype, of_y = y_.first().dtype;
    if (of_y.is_complex() != of_x.is_complex() || of_y.bits < of_x.bits ||
        2 * of_y.bits < dtype.bits)
      y_.label.wrong_type("is " + y_.first().dtype.text() + ", but x is " +
                          x_.first().dtype.text());
    if (writes_y && y_.batch.without_last(1).product() != problems.product())
      y_.label.wrong_value("is written, so it cannot broadcast to the batch's " + problems.text());
    x = block_of(x_);
    y = block_of(y_);
    n = x_.n;
    if (!call.options.variant.is_none()) take_variant(call);
  }

  // The matrices A, whose shape in Python is that of `each` after the batch's.
  [[nodiscard]] mvr_matrix factors(Call &call, const Array &a, const Shape &each) {
    call.require_widens(a, dtype);
    call.admit(a, /*may_be_on_host=*/true);
    const Shape all = Shape(problems).append(each);
    if (a.shape.size() < each.size() || a.shape.last(each.size()) != each ||
        broadcast(a.shape, all) != all)
      a.label.wrong_value("has shape " + a.shape.text() + ", but must have " + all.text());
    const Shape own = a.shape.product() == each.product() ? a.shape : all;
    const int axis = each.size() == 2 ? own.size() - 2 : -1;
    void *data = a.data;
    if (own != a.shape || a.dtype != dtype || !Matrices::lie_in_order(a, axis)) {
      data = call.copy_of(a, own, dtype, axis).data;
    } else if (a.device != call.device()) {
      // If the array lay in managed memory, the GPU would read it after the call has returned.
      host_factors_.assign(a.data, a.data + own.product() * dtype.bytes());
      data = host_factors_.data();
    }
    return {data, x.count, own.product() == each.product() ? 0 : each.product()};
  }

  [[nodiscard]] Job::Blocks work(Job::Blocks::Form form) const {
    return {form, n, problems.product(), x, y};
  }

  Shape problems;
  Dtype dtype;  // of the matrices
  mvr_block x{}, y{};
  int64_t n = 0;

 private:
  // It is that of Y, and says whether the arithmetic may be in float.
  void take_variant(const Call &call) {
    const auto [dtype_of_y, in_float] = nb::cast<std::pair<std::string, bool>>(
        nb::module_::import_("mvreduce.calling.plans")
            .attr("of_blocks")(call.function, call.options.variant));
    if (y_.first().dtype.text() != dtype_of_y)
      y_.label.wrong_type("is " + y_.first().dtype.text() + ", but that variant has " + dtype_of_y);
    if (in_float && x.storage == y.storage)
      x.storage = y.storage = y.storage == MVR_STORAGE_S ? MVR_STORAGE_FS : MVR_STORAGE_FC;
  }

  mvr_block block_of(Vectors &side) const {
    const int64_t count = side.batch[-1];
    const Shape all = Shape(problems).append(count);
    if (const auto strides = side.strides_over(all))
      return {storage_of(side), 0, side.pointer(0, all), count, side.inc, strides->first,
              strides->second};
    return {storage_of(side),
            1,
            static_cast<const void *>(side.pointers(all)),
            count,
            side.inc,
            0,
            count};
  }

  Vectors x_, y_;
  std::vector<char> host_factors_;
};

}  // namespace

nb::object block_products(nb::handle x, nb::handle y, const nb::kwargs &options) {
  Call call("block_products");
  call.options.set_all(
      call.function, options,
      Options::has_out | Options::has_variant | Options::has_ranks | Options::has_window);
  const Blocks blocks(call, x, y, false, false);
  const int64_t m = blocks.x.count, k = blocks.y.count;
  const Matrices result(call, call.batch_of_results(blocks.problems).append(m).append(k),
                        blocks.problems.size(), blocks.dtype);
  Job::Blocks products = blocks.work(Job::Blocks::products);
  products.result = {result.data(), m, detail::saturated_product(m, k)};
  Job job{products};
  call.run(job);
  return result.finish();
}

void block_update(const char *function, nb::handle given_alpha, nb::handle x, nb::handle a,
                  nb::handle given_beta, nb::handle y, const nb::kwargs &options) {
  Call call(function);
  call.options.set_all(function, options, Options::has_variant | Options::has_ranks);
  const std::complex<double> alpha = number_of(given_alpha, {function, "alpha"}),
                             beta = number_of(given_beta, {function, "beta"});
  Blocks blocks(call, x, y, true, false);
  const Array given(a, {function, "a"});
  Job::Blocks update = blocks.work(Job::Blocks::update);
  update.a = blocks.factors(call, given, Shape().append(blocks.x.count).append(blocks.y.count));
  update.alpha = {alpha.real(), alpha.imag()};
  update.beta = {beta.real(), beta.imag()};
  Job job{update};
  call.run(job);
}

nb::object gram_schmidt(nb::handle x, nb::handle a, nb::handle y, const nb::kwargs &options) {
  Call call("gram_schmidt");
  call.options.set_all(call.function, options,
                       Options::has_out | Options::has_variant | Options::has_ranks);
  Blocks blocks(call, x, y, true, true);
  const int64_t m = blocks.x.count;
  const Array given(a, {call.function, "a"});
  Job::Blocks step = blocks.work(Job::Blocks::gram_schmidt);
  step.a = blocks.factors(call, given, Shape().append(m));
  const Shape shape = Shape(blocks.problems).append(m + 1);
  const Label label{call.function, "out"};
  const Array &result = call.options.out.is_none()
                            ? call.empty(shape, blocks.dtype, label)
                            : call.given(call.options.out, shape, blocks.dtype, label);
  if (!result.is_contiguous()) label.wrong_value("must be contiguous");
  step.result = {result.data, m + 1, m + 1};
  Job job{step};
  call.run(job);
  return result.as_result();
}

}  // namespace mvr::python
