"""The kinds of member. Each is imported on first use, since scikit-learn alone takes a second."""

from importlib import import_module
from typing import Any

from affront.models.base import Member

# A saved model names its members by these keys, never by an import path.
KINDS = {
    "RF": "affront.models.forest:Forest",
    "SVM": "affront.models.svm:SVM",
    "T": "affront.models.scratch:Transformer",
    "LSTM": "affront.models.scratch:LSTM",
    "GPT": "affront.models.finetuned:GPT",
    "BERT": "affront.models.finetuned:BERT",
    "MT": "affront.models.multitask:MultiTask",
    "Student": "affront.models.student:Student",
    "mSVM": "affront.models.multiview:MultiViewSVM",
    "view": "affront.models.view:View",
}


def member_type(kind: str) -> type[Member[Any]]:
    module, name = KINDS[kind].split(":")
    return getattr(import_module(module), name)
