"""Run by sdks/check, where only upheld-client is installed, beside a service."""

import importlib
import pkgutil
from importlib.metadata import distributions

import upheld.client
import upheld.core.schema
from upheld.client import Client, InvalidWebhook, verify_webhook

MOST_PACKAGES = 15

installed = sorted(distribution.name for distribution in distributions())
assert len(installed) <= MOST_PACKAGES and "upheld" not in installed, installed
for package in (upheld.client, upheld.core.schema):
    for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)

with Client() as client:
    result = client.verify("Refunds take 2 days.", ["Refunds take 5 days."])
    assert result.release_recommendation == "revise"
    try:
        verify_webhook(b"{}", {}, client.webhook_secret())
    except InvalidWebhook:
        print(f"upheld-client works with {len(installed)} packages.")
    else:
        raise AssertionError("An unsigned webhook was accepted.")
