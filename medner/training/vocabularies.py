"""Learning each feature's vocabulary from the training text."""

from collections import Counter
from collections.abc import Callable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from medner.batch import Batch
from medner.model.architecture import Architecture, FeatureSpec
from medner.model.features import (
    LATTICE_LENGTHS,
    ONTOLOGY_TYPES,
    Featuriser,
    Vocabulary,
    ngrams,
    units,
)
from medner.spans import Spans
from medner.text.lexicon import Lexicon
from medner.training import resources, shapes
from medner.training.material import Material

_BY_FREQUENCY = ("characters", "bigrams", "words")


def learn_features(architecture: Architecture, material: Material) -> Featuriser:
    specs = architecture.features
    return Featuriser({name: _learn(name, spec, material) for name, spec in specs.items()})


def grow_features(known: Featuriser, architecture: Architecture, material: Material) -> Featuriser:
    """As `learn_features`, but every term that a trained model knows keeps its id."""
    vocabularies: dict[str, Vocabulary] = {}
    for name, spec in architecture.features.items():
        old = known.vocabularies.get(name)
        if old and name in _BY_FREQUENCY:
            new = [term for term in _learn(name, spec, material) if term not in old]
            room = max(spec.max_size - len(old), 0)
            vocabularies[name] = {**old, **{t: n for n, t in enumerate(new[:room], len(old) + 1)}}
        else:
            vocabularies[name] = old if old and name != "ontology" else _learn(name, spec, material)
    return Featuriser(vocabularies)


def _learn(name: str, spec: FeatureSpec, material: Material) -> Vocabulary:
    batches = material.batches
    match name:
        case "characters" | "clause_edges":
            return _characters(batches, spec)
        case "bigrams":
            return _commonest(batches, lambda batch: ngrams(batch, 2), spec)
        case "words":
            return _commonest(batches, lambda b: b.words[b.words.length >= spec.shortest], spec)
        case "ontology":
            return {kind: n for n, kind in enumerate(ONTOLOGY_TYPES, 1)}
        case "units":
            return _units(material, spec)
        case "lattice":
            return _lattice_words(material, spec)
        case "glyphs":
            drawn = shapes.with_common_characters(filter(str.strip, _characters(batches, spec)))
            return {character: n for n, character in enumerate(drawn, 1)}
        case "wubi":
            return shapes.wubi_codes(shapes.with_common_characters(_characters(batches, spec)))
        case "parts_of_speech":
            return resources.parts_of_speech(_commonest(batches, lambda batch: batch.words, spec))
        case "cues":
            return resources.cue_kinds()
        case "names":
            return sum(material.mentions.values(), Counter())
        case "name_characters":
            return resources.name_characters(material)
        case "similarity" | "nearest_name":
            from medner.training import similarity  # imports gensim

            if name == "similarity":
                return similarity.similarity_classes(batches, spec.max_size, material.seed)
            return similarity.nearest_name_bins(material, spec.max_size)
    return {}


def _characters(batches: Sequence[Batch], spec: FeatureSpec) -> Vocabulary:
    return _commonest(batches, lambda batch: ngrams(batch, 1), spec)


def _units(material: Material, spec: FeatureSpec) -> Vocabulary:
    vocabulary = _commonest(material.batches, units, spec)
    if spec.merge_above == 1:
        return vocabulary
    from medner.training.cwe import merge_alike  # imports gensim

    vectors = material.vectors("units", spec.vectors or "cwe")
    return merge_alike(vocabulary, material.terms, vectors, spec.merge_above)


def _lattice_words(material: Material, spec: FeatureSpec) -> Vocabulary:
    """The text's words and the ontology's terms. Terms too rare for an id share their type's."""
    words = (word for b in material.batches for word in b.text.terms(b.words).unique().to_pylist())
    lexicon = Lexicon([t for t in {*words, *material.terms} if len(t) in LATTICE_LENGTHS])
    common = _commonest(material.batches, lambda batch: lexicon.every(batch.text.codes)[0], spec)
    first = len(common) + 1
    of_type = {name: first + n for n, name in enumerate(material.ontology.type_names)}
    rare = {
        term: of_type[name]
        for term, name in material.terms.items()
        if len(term) in LATTICE_LENGTHS and term not in common
    }
    return {**common, **rare}


def _commonest(
    batches: Sequence[Batch], spans_of: Callable[[Batch], Spans], spec: FeatureSpec
) -> Vocabulary:
    terms = pa.chunked_array([batch.text.terms(spans_of(batch)) for batch in batches])
    counts = pa.Table.from_struct_array(pc.value_counts(terms))
    # A term that goes on after a line feed could reach into the next document.
    inside = pc.invert(pc.match_substring_regex(counts["values"], r"(?s)\n."))
    counts = counts.filter(pc.and_(inside, pc.greater_equal(counts["counts"], spec.min_count)))
    ranked = counts.sort_by([("counts", "descending"), ("values", "ascending")])
    return {term: n for n, term in enumerate(ranked["values"][: spec.max_size].to_pylist(), 1)}
