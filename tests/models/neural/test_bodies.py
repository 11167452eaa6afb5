import json

import numpy as np

from affront.models.neural.classifier import Classifier
from tests import tiny


def test_a_saved_state_cannot_name_code_or_files(tmp_path):
    network = Classifier.from_checkpoint(str(tiny.tiny_bert(tmp_path / "bert")), [2])
    state, outside = network.get_state(), tmp_path / "outside.txt"
    outside.write_text("[UNK]\n[CLS]\n[SEP]\n")
    state["config"] |= {
        "auto_map": {"AutoModel": "evil.Model"},
        "_attn_implementation_internal": "a/b",
    }
    settings = json.loads(state["tokenizer"]["tokenizer_config.json"].tobytes())
    settings |= dict.fromkeys(["vocab", "vocab_file", "tokenizer_file"], str(outside))
    settings |= {"auto_map": {"AutoTokenizer": ["evil.Tokenizer", None]}}
    settings |= {"init_inputs": [str(outside)]}
    state["tokenizer"]["tokenizer_config.json"] = np.frombuffer(json.dumps(settings).encode(), "u1")
    stray = json.dumps({"vocab_file": str(outside), "tokenizer_file": str(outside)}).encode()
    state["tokenizer"]["special_tokens_map.json"] = np.frombuffer(stray, "u1")
    restored = Classifier.from_state(state, [2])
    assert restored.encode(["you idiot"], 9) == network.encode(["you idiot"], 9)
    assert restored.body.config._attn_implementation == "eager"
    assert not hasattr(restored.body.config, "auto_map")
