"""Starting a network from the weights of a trained one."""

import torch
from torch import Tensor, nn

from medner.model.decoders import CrfDecoder
from medner.model.encoders.rnn import RnnEncoder
from medner.model.network import Network
from medner.model.saved import SavedModel
from medner.model.tags import BEGIN, OUTSIDE, SINGLE, TagScheme


@torch.no_grad()
def continued(start: SavedModel, scheme: TagScheme) -> Network:
    """A saved network, grown to hold any new layers and tags."""
    old = Network.load(start)
    network = Network(old.architecture, old.features, scheme, start.encoder_config)
    weights = network.state_dict()
    for name, tensor in old.state_dict().items():
        _copy_corner(tensor, weights[name])
    return network


@torch.no_grad()
def transplanted(donor: Network, network: Network) -> Network:
    """`network` with a donor's vectors, its strongest units, and its scores for shared types.

    Both are two-way LSTMs with a hidden layer and CRFs, and the donor has no fewer units.
    """
    old, new = donor.state_dict(), network.state_dict()
    for name in network.features.columns.keys() & donor.features.columns.keys():
        _copy_corner(*(each.encoder.embeddings.vectors(name) for each in (donor, network)))

    hidden = _strongest(old["decoder.weight"].flatten(0, 1), len(new["decoder.hidden.bias"]))
    to_hidden = old["decoder.hidden.weight"][hidden].chunk(2, 1)
    kept = [
        weights[:, _copy_units(source, target, weights)]
        for source, target, weights in zip(_lstms(donor), _lstms(network), to_hidden, strict=True)
    ]
    new["decoder.hidden.weight"][:] = torch.cat(kept, 1)
    new["decoder.hidden.bias"][:] = old["decoder.hidden.bias"][hidden]
    _copy_tags(donor, network, hidden)
    return network


def _copy_corner(source: Tensor, target: Tensor) -> None:
    corner = tuple(slice(min(sizes)) for sizes in zip(source.shape, target.shape, strict=True))
    target[corner] = source[corner]


def _strongest(outgoing: Tensor, count: int) -> Tensor:
    """The units, which are the columns, that others depend on most."""
    return outgoing.norm(dim=0).topk(count).indices


def _lstms(network: Network) -> list[nn.Module]:
    assert isinstance(network.encoder, RnnEncoder)
    assert network.encoder.backward is not None
    return [network.encoder.onward, network.encoder.backward]


def _copy_units(source: nn.Module, target: nn.Module, to_hidden: Tensor) -> Tensor:
    """Give one direction of an LSTM the strongest units of another, and say which they were."""
    from_input, from_state, *biases = source.parameters()
    own_input, own_state, *own_biases = target.parameters()
    units = _strongest(torch.cat([to_hidden, from_state / 2]), own_state.shape[1])
    gates = torch.cat([units + gate * from_state.shape[1] for gate in range(4)])
    _copy_corner(from_input[gates], own_input)
    own_state[:] = from_state[gates][:, units]
    for bias, own in zip(biases, own_biases, strict=True):
        own[:] = bias[gates]
    return units


def _copy_tags(donor: Network, network: Network, hidden: Tensor) -> None:
    """Each tag's score is taken against its layer's "outside", so types may change layers."""
    old, new = donor.decoder, network.decoder
    assert isinstance(old, CrfDecoder)
    assert isinstance(new, CrfDecoder)
    new.weight[:, OUTSIDE] = 0
    pairs: dict[tuple[int, int], list[tuple[int, int]]] = {}
    for name in (name for name in network.scheme.types if name in donor.scheme.types):
        (source, old_base), (target, base) = donor.scheme.place(name), network.scheme.place(name)
        tags = pairs.setdefault((source, target), [(OUTSIDE, OUTSIDE)])
        tags += [(old_base + part, base + part) for part in range(BEGIN, SINGLE + 1)]
    for (source, target), tags in pairs.items():
        was, now = torch.tensor(tags).T
        new.weight[target, now] = (old.weight[source, was] - old.weight[source, OUTSIDE])[:, hidden]
        new.bias[target, now] = old.bias[source, was] - old.bias[source, OUTSIDE]
        theirs, ours = old.crfs[source], new.crfs[target]
        steps = theirs.get_parameter("transitions")[was][:, was]
        ours.get_parameter("transitions")[now[:, None], now] = steps
        for edge in ("start_transitions", "end_transitions"):
            ours.get_parameter(edge)[now] = theirs.get_parameter(edge)[was]
