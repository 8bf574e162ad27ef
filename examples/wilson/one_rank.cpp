#include "ranks.hpp"

namespace wilson {

void Ranks::join(const mvr::Context & /*context*/) const {}
void Ranks::pass_around(void * /*data*/, std::size_t /*bytes*/, int /*step*/) const {}
void on_each_rank(const std::function<void(const Ranks &)> &work) { work({}); }

}  // namespace wilson
