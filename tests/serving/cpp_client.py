"""Loads an export with TF Serving's own C++ loader, through TensorFlow's C API, and runs it.

Like the server, it has none of TensorFlow's Python.
"""

import ctypes as c
import json
import sys

request = json.load(sys.stdin)
library = c.CDLL(request["library"])
TF_STRING = 7
P = c.c_void_p


class Output(c.Structure):
    _fields_ = [("operation", P), ("index", c.c_int)]


def call(name, *arguments, returns=P):
    function = getattr(library, name)
    function.restype = returns
    result = function(*arguments)
    return P(result) if returns is P else result


def checked(name, *arguments):
    status = call("TF_NewStatus")
    result = call(name, *arguments, status)
    if call("TF_GetCode", status, returns=c.c_int):
        sys.exit(call("TF_Message", status, returns=c.c_char_p).decode())
    return result


def endpoint(tensor):
    name, index = tensor.split(":")
    return Output(call("TF_GraphOperationByName", graph, name.encode()), int(index))


def string_tensor(strings):
    size = 24  # Of a TF_TString.
    shape = (c.c_int64 * 1)(len(strings))
    tensor = call("TF_AllocateTensor", TF_STRING, shape, 1, c.c_size_t(size * len(strings)))
    for number, text in enumerate(map(str.encode, strings)):
        cell = P(call("TF_TensorData", tensor).value + size * number)
        call("TF_StringInit", cell)
        call("TF_StringCopy", cell, text, c.c_size_t(len(text)))
    return tensor


graph, tags = call("TF_NewGraph"), (c.c_char_p * 1)(b"serve")
options = call("TF_NewSessionOptions")
session = checked(
    "TF_LoadSessionFromSavedModel", options, None, request["export"].encode(), tags, 1, graph, None
)
feeds = (Output * 2)(*map(endpoint, request["feeds"]))
values = (P * 2)(*map(string_tensor, request["feeds"].values()))
fetches, results = (Output * 1)(endpoint(request["fetch"])), (P * 1)()
checked("TF_SessionRun", session, None, feeds, values, 2, fetches, results, 1, None, 0, None)
floats = c.cast(call("TF_TensorData", P(results[0])), c.POINTER(c.c_float))
print(json.dumps(floats[: call("TF_TensorElementCount", P(results[0]), returns=c.c_int64)]))
