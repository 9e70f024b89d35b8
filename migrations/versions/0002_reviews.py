"""Reviews, the queue of checks that have none, and an account's default options."""

from alembic import op

revision = "0002"
down_revision = "0001"

# Results are sealed, so the margin of an earlier check can only be told from its recommendation.
STATEMENTS = """
ALTER TABLE accounts ADD default_options JSONB;

ALTER TABLE jobs ADD review_decision TEXT, ADD margin DOUBLE PRECISION NOT NULL DEFAULT 1;
UPDATE jobs SET margin = 0 WHERE recommendation = 'human_review' AND erased_at IS NULL;
CREATE INDEX jobs_to_review ON jobs (account_id, margin, created_at, id)
    WHERE recommendation IS NOT NULL AND review_decision IS NULL AND erased_at IS NULL;

CREATE TABLE reviews (
    id TEXT NOT NULL,
    account_id BIGINT NOT NULL,
    job_id TEXT NOT NULL,
    revision BIGINT NOT NULL,
    key_id TEXT NOT NULL,
    decision TEXT NOT NULL,
    content BYTEA,
    created_at TIMESTAMPTZ NOT NULL,
    PRIMARY KEY (id),
    FOREIGN KEY(account_id) REFERENCES accounts (id),
    FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
CREATE UNIQUE INDEX reviews_of_job ON reviews (job_id, revision);
CREATE INDEX reviews_of_account ON reviews (account_id, job_id);
"""


def upgrade() -> None:
    op.execute(STATEMENTS)
