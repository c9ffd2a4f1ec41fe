"""A server on this machine that answers as a web server, Socrata, ArcGIS and CKAN are documented to."""

import gzip
import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pandas as pd

LAYER = "/arcgis/rest/services/Land/Sales/FeatureServer/3"
ARCGIS_PAGE, SOCRATA_DEFAULT = 500, 1000


class Portal(ThreadingHTTPServer):
    """It serves `table`. A `fault` is given each request's path and options, and may answer in the portal's place."""

    def __init__(self, table):
        super().__init__(("127.0.0.1", 0), Handler)
        self.table, self.asked, self.fault = table, [], lambda path, options: None
        self.url, self.can_page, self.has_validators = f"http://127.0.0.1:{self.server_port}", True, True

    @property
    def version(self):
        return hashlib.sha256(self.table.to_csv().encode()).hexdigest()[:8]

    def answer(self, path, options, headers):
        if path == "/files/sales.csv" or path.startswith("/datastore/dump/"):
            validators = {"ETag": self.version} if self.has_validators else {}
            is_known = validators and headers["If-None-Match"] == self.version
            return (304, "", {}) if is_known else (200, self.table.to_csv(index=False), validators)
        if path.startswith("/resource/abcd-1234."):
            return self.socrata(options)
        if path == LAYER or path == f"{LAYER}/query":
            return 200, self.query(options) if path != LAYER else self.layer(), {}
        if path == "/api/3/action/resource_show":
            return 200, {"success": True, "result": {"datastore_active": True, "last_modified": self.version}}, {}
        if path == "/api/3/action/datastore_search":
            return 200, {"success": True, "result": {"total": len(self.table), "records": []}}, {}
        return 404, "<html>Not found</html>", {}

    def socrata(self, options):
        rows = self.table.query(options["$where"]) if "$where" in options else self.table
        headers = {"X-SODA2-Fields": "[]", "X-SODA2-Truth-Last-Modified": self.version}
        if options.get("$select") == "count(*)":
            return 200, [{"count": str(len(rows))}], headers
        start = int(options.get("$offset", 0))
        rows = rows if options.get("$order") == ":id" else rows.sample(frac=1, random_state=start)
        rows = rows[options["$select"].split(",")] if "$select" in options else rows
        return 200, rows[start : start + int(options.get("$limit", SOCRATA_DEFAULT))].to_csv(index=False), headers

    def layer(self):
        names = self.table.columns.drop(["latitude", "longitude"])
        types = {"OBJECTID": "OID"} | {name: "Date" if name == "sale_date" else "String" for name in names}
        return {
            "fields": [{"name": name, "type": f"esriFieldType{kind}"} for name, kind in types.items()],
            "geometryType": "esriGeometryPoint",
            "maxRecordCount": ARCGIS_PAGE,
            "editingInfo": {"lastEditDate": int(self.version, 16)},
            "advancedQueryCapabilities": {"supportsPagination": self.can_page},
        }

    def query(self, options):
        if options.get("returnCountOnly") == "true":
            return {"count": len(self.table)}
        if "resultOffset" in options and not self.can_page:
            return {"error": {"code": 400, "message": "Pagination is not supported."}}
        after = re.search(r"OBJECTID > (\d+)", options["where"])
        start = int(after[1] if after else options.get("resultOffset", 0))
        rows = self.table.assign(OBJECTID=range(1, len(self.table) + 1))[start : start + ARCGIS_PAGE]
        scale = 1 if options.get("outSR") == "4326" else 111_000
        features = [
            {
                "attributes": {name: row[name] for name in options["outFields"].split(",")},
                "geometry": {"x": scale * row["longitude"], "y": scale * row["latitude"]},
            }
            for row in json.loads(rows.assign(sale_date=_milliseconds(rows["sale_date"])).to_json(orient="records"))
        ]
        return {"features": features, "exceededTransferLimit": start + ARCGIS_PAGE < len(self.table)}


def _milliseconds(dates):
    return (dates - pd.Timestamp(0)) // pd.Timedelta(milliseconds=1)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        path, options = address.path, dict(parse_qsl(address.query))
        self.server.asked.append((self.path, self.headers))
        status, body, headers = self.server.fault(path, options) or self.server.answer(path, options, self.headers)
        body = body if isinstance(body, bytes) else (body if isinstance(body, str) else json.dumps(body)).encode()
        if "gzip" in self.headers.get("Accept-Encoding", "") and path.startswith("/resource"):
            body, headers = gzip.compress(body), headers | {"Content-Encoding": "gzip"}
        self.send_response(status)
        for name, value in ({"Content-Length": str(len(body))} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(table):
    with Portal(table) as portal:
        threading.Thread(target=portal.serve_forever, args=(0.01,), daemon=True).start()
        yield portal
        portal.shutdown()
