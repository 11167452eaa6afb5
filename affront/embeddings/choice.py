"""The settings that choose an embedding, and the embedding that they choose."""

from collections.abc import Mapping
from typing import Literal, TypeVar

from pydantic import BaseModel, Field, PositiveInt

from affront._base.errors import require_extra
from affront.embeddings.base import Embedding
from affront.embeddings.custom import CustomSource
from affront.embeddings.elmo import Elmo
from affront.embeddings.huggingface import SentenceEncoder, TokenEncoder
from affront.embeddings.use import OFFICIAL_USE, UniversalSentenceEncoder
from affront.embeddings.vector_files import OFFICIAL, PretrainedSource
from affront.embeddings.words import WordEmbedding
from affront.encoders.hub import checkpoint_as_recorded
from affront.features.normalised import Normaliser
from affront.lexicons.lexicon import Lexicon
from affront.tables.frames import Sources

MINILM = "sentence-transformers/all-MiniLM-L6-v2"

# The fields that say where files lie. The store's key holds `resources()` in their place.
SENTENCE_LOCATIONS = ("sentence_encoder", "use_model")
TOKEN_LOCATIONS = ("vectors", "unlabelled", "token_encoder", "elmo")

Options = TypeVar("Options", bound=BaseModel)


class SentenceOptions(BaseModel):
    """One vector per text: `U` from `use_model`, or `S` from `sentence_encoder`."""

    sentence: Literal["U", "S"] | None = None
    sentence_encoder: str = MINILM
    use_model: str = OFFICIAL_USE


class TokenOptions(BaseModel):
    """One vector per token."""

    tokens: Literal["FT", "CO", "EL", "CTX"] = "FT"
    # A file, or "official". Without it, FT trains its own vectors and CO takes the official ones.
    vectors: str | None = None
    unlabelled: Sources = ()
    token_encoder: str = MINILM
    elmo: str | None = None
    max_tokens: int = Field(default=128, ge=4)
    fasttext_width: int = Field(default=100, ge=2)
    # Without it, the smaller the corpus, the more epochs.
    fasttext_epochs: PositiveInt | None = None
    fasttext_min_count: PositiveInt = 2


def as_trained(options: Options, frozen: Mapping[str, str]) -> Options:
    """The options under which a saved member reads its encoders as it did in training.

    `frozen` has the digests that `frozen_resources` gave then.
    """
    encoders = {}
    for role, part in [("sentence_encoder", "+S"), ("token_encoder", "+CTX")]:
        if role in frozen and hasattr(options, role):
            require_extra("neural", part)
            encoders[role] = checkpoint_as_recorded(getattr(options, role), frozen[role])
    return options.model_copy(update=encoders)


def embeddings_to_fetch(options: BaseModel) -> dict[str, int]:
    """The size in bytes of each of the chosen embeddings' weights that are not on disk."""
    # The weights do not depend on the normaliser.
    normaliser = Normaliser("none", Lexicon((), ()))
    chosen = [
        isinstance(options, SentenceOptions) and sentence_embedding(options, normaliser),
        isinstance(options, TokenOptions) and token_embedding(options, normaliser, seed=0),
    ]
    return {name: size for each in chosen if each for name, size in each.to_fetch().items()}


def sentence_embedding(options: SentenceOptions, normaliser: Normaliser) -> Embedding | None:
    """The chosen sentence embedding, whose `transform` gives a float32 (texts, width) array."""
    if options.sentence == "U":
        require_extra("use", "+U")
        return UniversalSentenceEncoder(options.use_model, normaliser)
    if options.sentence == "S":
        require_extra("neural", "+S")
        return SentenceEncoder(options.sentence_encoder, normaliser)
    return None


def token_embedding(options: TokenOptions, normaliser: Normaliser, seed: int) -> Embedding:
    """The chosen token embedding.

    Its `transform` gives a (tokens, layers, width) array per text, with at least one token.
    """
    require_extra("neural", f"+{options.tokens}")
    if options.tokens == "CTX":
        return TokenEncoder(options.token_encoder, normaliser, options.max_tokens)
    if options.tokens == "EL":
        return Elmo(options.elmo, normaliser, options.max_tokens)

    pretrained = PretrainedSource(options.vectors or OFFICIAL, normaliser)
    custom = CustomSource(
        normaliser,
        options.unlabelled,
        options.fasttext_width,
        options.fasttext_epochs,
        options.fasttext_min_count,
        seed,
    )
    if options.tokens == "CO":
        return WordEmbedding(pretrained, custom, normaliser, options.max_tokens)
    if options.vectors:
        return WordEmbedding(pretrained, None, normaliser, options.max_tokens)
    return WordEmbedding(None, custom, normaliser, options.max_tokens)
