import json

from medner.ontology.catalog import load_ontology
from medner.ontology.linker import Linker
from medner.ontology.reranker import Reranker
from medner.training.link_sets import LabelledTerm, read_link_set, score_links
from medner.training.linker import fit, labelled_examples

SITES = "胃肝脾肾肺胰肠胆"


def test_the_reranker_learns_a_swap_and_applies_it_to_unseen_names(tmp_path):
    table = tmp_path / "table.tsv"
    names = [f"{site}{kind}切除术" for site in SITES for kind in ("甲", "乙")]
    table.write_text("".join(f"C{n}\t{name}\n" for n, name in enumerate(names)), "utf-8")
    ontology = load_ontology([table])
    terms = [
        LabelledTerm(f"{site}{said}切除术", frozenset([f"{site}{meant}切除术"]), frozenset())
        for site in SITES
        for said, meant in ("子甲", "丑乙")
    ]
    network = fit(labelled_examples(ontology, terms[:-2] * 40))
    linker = Linker(ontology, added_only=True, reranker=Reranker(network.tensors([0.55, 0.55])))
    unseen = terms[-2:]
    assert score_links(unseen, linker.link_terms([term.text for term in unseen])).top_1 == 1


def test_every_fifth_term_is_held_out(tmp_path):
    (tmp_path / "linking").mkdir()
    rows = ({"text": str(n), "concepts": [{"name": "甲", "codes": []}]} for n in range(1, 11))
    (tmp_path / "linking" / "set.jsonl").write_text("\n".join(map(json.dumps, rows)))
    held, rest = (read_link_set(tmp_path, "set", held_out=flag) for flag in (True, False))
    assert [term.text for term in held] == ["5", "10"]
    assert [term.text for term in rest] == [*"12346789"]
