"""The code for large functors, which takes other paths than that of any shipped functor."""

import shutil
from pathlib import Path

from mvreduce.codegen.instance import Instance
from mvreduce.loading import load

SOURCE = Path(__file__).with_name("large.py")


def test_they_agree_with_numpy(project, backend, tmp_path):
    arithmetic, sites, reductions, pieces, sums, more_sums = (
        Instance(f, f.variants[0]) for f in load(SOURCE).definitions
    )
    assert not arithmetic.element.is_inlined
    assert not sites.unrolls_sites
    assert not reductions.inlines_reducers
    assert 1 < pieces.piece < pieces.site
    assert sums.shares > 1
    assert more_sums.binned_terms > 32
    project.check_all(Path(shutil.copy(SOURCE, tmp_path)), backend)


def test_shipped_functors_are_inlined_and_unrolled(instances):
    for instance in instances.values():
        assert all(
            body.is_inlined for body in (instance.element, instance.per_site, instance.finaliser)
        ), instance.name
        assert instance.unrolls_sites, instance.name
        assert instance.inlines_reducers, instance.name
