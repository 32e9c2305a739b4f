"""A server on 127.0.0.1 that answers as UCI and OpenML do, well or badly."""

import hashlib
import json
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import arff
from pandas.api.types import is_numeric_dtype


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.hits[self.path] += 1
        faults = server.faults.get(self.path)
        fault = faults.pop(0) if faults else None
        body = server.pages.get(self.path)
        if body is None or isinstance(fault, int):
            self.send_error(fault or 404)
            return
        if fault == "stall":
            server.closing.wait()
            return
        if fault == "hang up":
            return
        if fault == "html":
            body = b"<html><body>Down for maintenance</body></html>"
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if fault in ("cut", "stall midway"):
            # At a line's end, so that what does arrive still parses.
            body = body[: body.rfind(b"\n", 0, len(body) * 3 // 4) + 1]
        self.wfile.write(body)
        if fault == "stall midway":
            server.closing.wait()

    def log_message(self, *_):
        pass


class Repository(ThreadingHTTPServer):
    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.pages, self.faults, self.hits = {}, {}, Counter()
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def fail(self, path, fault, times=100):
        """Spoil the next replies: an HTTP status, or one of the words in `Handler`."""
        self.faults[path] = [fault] * times

    def serve_json(self, path, reply):
        self.pages[path] = json.dumps(reply, indent=1).encode()

    def serve_uci(self, id, csv, roles=None):
        """With no `csv`, the dataset is listed but cannot be imported."""
        names = csv.splitlines()[0].split(",") if csv else []
        variables = [
            {"name": name, "role": (roles or {}).get(name, "Feature"), "type": "Categorical"}
            for name in names
        ]
        data = {
            "uci_id": id,
            "name": "A table",
            "data_url": f"{self.url}/uci/{id}/data.csv" if csv else None,
            "intro_paper": None,
            "additional_info": None,
            "variables": variables,
        }
        self.serve_json(f"/uci?id={id}", {"status": 200, "data": data})
        if csv:
            self.pages[f"/uci/{id}/data.csv"] = csv.encode()

    def serve_openml(self, id, frame, nominal=()):
        """`nominal` names columns of digits that OpenML declares as categories."""
        frame = frame.astype(dict.fromkeys(nominal, str))
        body = self.pages[f"/openml/{id}/data.arff"] = as_arff(frame).encode()
        description = {
            "name": "a-table",
            "description": "",
            "status": "active",
            "format": "ARFF",
            "url": f"{self.url}/openml/{id}/data.arff",
            "file_id": id,
            "md5_checksum": hashlib.md5(body).hexdigest(),
        }
        features = [
            {
                "name": name,
                "data_type": "numeric" if is_numeric_dtype(column) else "nominal",
                "is_target": json.dumps(name == frame.columns[-1]),
                "is_ignore": "false",
                "is_row_identifier": "false",
                "number_of_missing_values": str(column.isna().sum()),
            }
            for name, column in frame.items()
        ]
        quality = [{"name": "NumberOfInstances", "value": f"{len(frame)}.0"}]
        self.serve_json(f"/openml/{id}", {"data_set_description": description})
        self.serve_json(f"/openml/features/{id}", {"data_features": {"feature": features}})
        self.serve_json(f"/openml/qualities/{id}", {"data_qualities": {"quality": quality}})


def as_arff(frame):
    attributes = [
        (name, "NUMERIC" if is_numeric_dtype(column) else sorted(set(column.dropna())))
        for name, column in frame.items()
    ]
    rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    return arff.dumps({"relation": "table", "attributes": attributes, "data": rows})
