"""Brings the database's schema up to date."""

from functools import cache
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import inspect, text

from upheld import migrations
from upheld.store.database import Lock, take_lock
from upheld.store.handle import Store, Transaction
from upheld.store.postgres import lift_time_limit


def migrate() -> None:
    """Safe to run from several processes at once, and from an earlier release, which leaves a later schema alone."""
    with Store() as store, store.transaction() as tx:
        lift_time_limit(tx)
        take_lock(tx, Lock.MIGRATION)
        if inspect(tx.connection()).has_table("alembic_version") and is_migrated(tx):
            return
        config = _config()
        config.attributes["connection"] = tx.connection()
        command.upgrade(config, "head")


def is_migrated(tx: Transaction) -> bool:
    """A revision that this release does not know is a later one, as during a rolling upgrade."""
    return tx.scalar(text("SELECT version_num FROM alembic_version")) not in _outdated_revisions()


@cache
def _outdated_revisions() -> set[str | None]:
    scripts = ScriptDirectory.from_config(_config()).walk_revisions()
    return {None, *(script.revision for script in scripts if not script.is_head)}


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", str(Path(migrations.__file__).parent).replace("%", "%%"))
    return config
