// What the month in `month.js` is about.

export const REPOS = {
  "shop-api": {
    axum: "0.8.4",
    sqlx: "0.8.6",
    tokio: "1.48.0",
    serde: "1.0.219",
    reqwest: "0.12.15",
    "tower-http": "0.6.2",
    rand: "0.9.1",
  },
  billing: { axum: "0.8.1", sqlx: "0.7.4", tokio: "1.44.2", serde: "1.0.219", reqwest: "0.12.9" },
  "legacy-admin": {
    axum: "0.7.9",
    sqlx: "0.7.4",
    tokio: "1.38.1",
    serde: "1.0.203",
    "tower-http": "0.5.2",
    rand: "0.8.5",
  },
  mailer: { tokio: "1.48.0", serde: "1.0.219", reqwest: "0.11.27", rand: "0.9.1" },
};

export const FILES = `src/db/pool.rs src/routes/checkout.rs src/payments/webhook.rs src/routes/orders.rs
  src/auth/session.rs src/db/orders.rs src/jobs/queue.rs src/routes/cart.rs src/payments/client.rs
  tests/checkout.rs src/main.rs src/config.rs src/auth/tokens.rs src/db/stock.rs src/jobs/email.rs
  src/routes/search.rs src/routes/health.rs src/payments/refund.rs tests/orders.rs tests/webhook.rs
  migrations/001_orders.sql migrations/002_stock.sql migrations/003_jobs.sql docs/api.md README.md`.split(
  /\s+/,
);

export const LESSONS = [
  ["gotcha", "cargo:axum@<0.8", "Custom extractors need `#[async_trait]`"],
  ["pattern", "cargo:axum", "Put the body extractor last in a handler's arguments"],
  ["gotcha", "cargo:axum@>=0.8", "Our proxy routes are `/{*rest}`; `/*rest` panics at startup"],
  ["gotcha", "cargo:sqlx@>=0.7", "Pass a transaction as `&mut *tx`, not `&mut tx`"],
  ["convention", "cargo:sqlx@>=0.8", "Run `cargo sqlx prepare` before pushing; CI builds offline"],
  ["gotcha", "cargo:tokio", "A `std::sync::Mutex` guard held over `.await` makes the future not `Send`"],
  ["gotcha", "cargo:reqwest@<0.12", "It uses `http` 0.2, so its `StatusCode` is not axum's"],
  ["pattern", "cargo:reqwest", "Build one `Client` with a timeout and share it; there is none by default"],
  ["gotcha", "cargo:rand@>=0.9", "`thread_rng()` is now `rng()`, and `gen()` is `random()`"],
  ["gotcha", "cargo:serde", "`deny_unknown_fields` does not work together with `flatten`"],
  ["gotcha", "cargo:tower-http@>=0.6", "Add the CORS layer last, or preflights hit the auth check"],
  ["convention", "", "Amounts of money are whole cents, never floats"],
];

/** Each is its text, its files, what failed, and the fix. */
// prettier-ignore
export const ISSUES = [
  ["Requests time out under load", ["src/db/pool.rs"], ["Raising the pool to 50", "A longer acquire timeout"], "Release the connection before calling the payment provider"],
  ["Orders are charged twice", ["src/routes/checkout.rs", "src/payments/client.rs"], ["Disabling the button after a click"], "Send an idempotency key with each charge"],
  ["Webhook signatures do not verify", ["src/payments/webhook.rs"], ["Trimming the header", "Re-serialising the JSON"], "Verify the raw bytes before parsing"],
  ["Sessions vanish after a deploy", ["src/auth/session.rs", "src/config.rs"], ["A longer cookie lifetime"], "Read the signing key from the environment"],
  ["Stock goes negative", ["src/db/stock.rs", "src/routes/checkout.rs"], ["Checking stock before the update"], "Lock the row with `FOR UPDATE`"],
  ["The order list takes four seconds", ["src/routes/orders.rs", "src/db/orders.rs"], ["An index on the date alone"], "Load all line items in one query"],
  ["Receipts are sent twice", ["src/jobs/queue.rs", "src/jobs/email.rs"], ["Running one worker"], "Claim jobs with `SKIP LOCKED`"],
  ["Checkout tests fail at random", ["tests/checkout.rs", "src/db/pool.rs"], ["Retrying in CI", "Sleeping between tests"], "Give each test a schema of its own"],
  ["Cart totals are a cent off", ["src/routes/cart.rs", "src/routes/checkout.rs"], [], "Round tax once, on the total"],
  ["Refund events arrive out of order", ["src/payments/webhook.rs", "src/payments/refund.rs"], ["Sorting by arrival", "Delaying each by a minute"], null],
  ["Shutdown drops running jobs", ["src/main.rs", "src/jobs/queue.rs"], ["A longer grace period"], "Wait for the workers before closing the pool"],
  ["Search misses accented names", ["src/routes/search.rs"], [], "Index the unaccented name"],
  ["Connections leak after a failover", ["src/db/pool.rs"], ["Testing each before use", "A shorter idle timeout", "Reconnecting on error"], null],
  ["Paging skips orders", ["src/db/orders.rs"], ["Ordering by date"], null],
];

export const DECISIONS = [
  ["Sessions live in Postgres, not Redis: one service fewer", "src/auth/session.rs"],
  ["Jobs are rows in a table, so they commit with the order", "src/jobs/queue.rs"],
  ["Webhooks are stored first and handled later", "src/payments/webhook.rs"],
  ["Lists page by cursor, never by offset", "src/routes/orders.rs"],
];

export const NOTES = [
  ["A migration that has shipped is never edited", "migrations"],
  ["The sandbox declines any amount that ends in 13", "src/payments/client.rs"],
];

export const TASKS = [
  "Add gift cards to checkout",
  "Find out why the nightly run is slow",
  "Write tests for partial refunds",
  "Move the cart to the new price rules",
  "Add a health check for the queue",
  "Upgrade the dependencies",
  "Document the orders endpoints",
  "Retry failed webhooks with a backoff",
  "Split the checkout handler",
];

export const PROPOSALS = [
  ["billing", "cargo:sqlx@<0.8", "`SUM` of a `BIGINT` column decodes as `NUMERIC`; cast it back"],
  ["shop-api", "cargo:axum@>=0.8", "`Option<Path<T>>` now rejects a segment that does not parse"],
  ["mailer", "cargo:tokio", "`interval` fires missed ticks in a burst; set `MissedTickBehavior`"],
];
