-- The sample company, as of the variable `today`.
-- Every choice is a hash of the row's own key, and keys count from the day the company was founded.
-- So threads cannot change the result, and a past day's orders stay the same as today moves.

CREATE TABLE customers (
    id INTEGER PRIMARY KEY,
    name VARCHAR NOT NULL,
    region VARCHAR NOT NULL,
    segment VARCHAR,
    signed_up_at DATE NOT NULL,
    bank_account VARCHAR
);
CREATE TABLE products (
    id INTEGER PRIMARY KEY,
    name VARCHAR NOT NULL,
    category VARCHAR NOT NULL,
    price DECIMAL(12, 2) NOT NULL,
    cost DECIMAL(12, 2) NOT NULL
);
CREATE TABLE orders (
    id INTEGER PRIMARY KEY,
    customer_id INTEGER NOT NULL REFERENCES customers (id),
    ordered_at DATE NOT NULL,
    status VARCHAR NOT NULL,
    channel VARCHAR NOT NULL,
    coupon VARCHAR,
    amount DECIMAL(12, 2) NOT NULL
);
CREATE TABLE items (
    order_id INTEGER NOT NULL REFERENCES orders (id),
    product_id INTEGER NOT NULL REFERENCES products (id),
    quantity INTEGER NOT NULL,
    amount DECIMAL(12, 2) NOT NULL,
    PRIMARY KEY (order_id, product_id)
);
CREATE TABLE refunds (
    id INTEGER PRIMARY KEY,
    order_id INTEGER NOT NULL REFERENCES orders (id),
    product_id INTEGER NOT NULL REFERENCES products (id),
    refunded_at DATE NOT NULL,
    reason VARCHAR,
    amount DECIMAL(12, 2) NOT NULL
);

COMMENT ON TABLE customers IS 'One row per business that has an account.';
COMMENT ON COLUMN customers.region IS 'North, South, East or West';
COMMENT ON COLUMN customers.segment IS 'Kind of business; NULL if unknown';
COMMENT ON COLUMN customers.bank_account IS 'Direct debit account; confidential';
COMMENT ON TABLE products IS 'The catalog.';
COMMENT ON COLUMN products.price IS 'List price per unit';
COMMENT ON COLUMN products.cost IS 'Our cost per unit';
COMMENT ON TABLE orders IS 'One row per order.';
COMMENT ON COLUMN orders.status IS 'paid or cancelled';
COMMENT ON COLUMN orders.coupon IS 'NULL if none was used';
COMMENT ON COLUMN orders.amount IS 'Sum of its items';
COMMENT ON TABLE items IS 'One row per product in an order.';
COMMENT ON COLUMN items.amount IS 'Line total after any coupon';
COMMENT ON TABLE refunds IS 'One row per refunded item.';
COMMENT ON COLUMN refunds.reason IS 'NULL if none was given';

-- A number in [0, 1), a whole number in [0, n), and one entry of a list (repeat an entry to favour it).
CREATE TEMP MACRO chance(topic, key) AS hash(concat('askwell/', topic, '/', key)) % 1000000 / 1000000;
CREATE TEMP MACRO roll(topic, key, n) AS floor(chance(topic, key) * n)::INTEGER;
CREATE TEMP MACRO pick(topic, key, choices) AS choices[1 + roll(topic, key, len(choices))];

CREATE TEMP MACRO today() AS getvariable('today');
CREATE TEMP MACRO founded() AS DATE '2015-01-01';
-- A customer signs up every other day, so by any day the ids from 1 to this exist.
CREATE TEMP MACRO customers_by(day) AS (day - founded()) // 2;
-- The list lengths used below share no factor, so names do not repeat until their product is reached.
CREATE TEMP MACRO cycle_through(n, words) AS words[1 + n % len(words)];

INSERT INTO customers
SELECT
    id,
    concat_ws(
        ' ',
        cycle_through(id, [
            'Amber', 'Blue', 'Bright', 'Cedar', 'Copper', 'Crimson', 'Golden', 'Granite', 'Green', 'Hidden',
            'Iron', 'Little', 'Maple', 'Misty', 'Oak', 'Old', 'Quiet', 'Red', 'Royal', 'Silver', 'Sunny',
            'Wild', 'Willow'
        ]),
        cycle_through(id, [
            'Anchor', 'Bay', 'Bridge', 'Canyon', 'Creek', 'Field', 'Garden', 'Gate', 'Grove', 'Harbor',
            'Hill', 'Lake', 'Lantern', 'Meadow', 'Mill', 'Orchard', 'Peak', 'River', 'Valley'
        ]),
        trade.name
    ),
    pick('region', id, ['North', 'North', 'North', 'North', 'South', 'South', 'South', 'East', 'East', 'West', 'West']),
    CASE WHEN chance('segment known', id) < 0.95 THEN trade.segment END,
    founded() + 2 * id - roll('signed up', id, 2),
    CASE WHEN chance('direct debit', id) < 0.7 THEN printf('DEMO-%08d', roll('account', id, 99999989)) END
FROM (
    SELECT range::INTEGER AS id, cycle_through(range, [
        {name: 'Cafe', segment: 'Cafe'}, {name: 'Hotel', segment: 'Hotel'}, {name: 'Bistro', segment: 'Restaurant'},
        {name: 'Coffee', segment: 'Cafe'}, {name: 'Labs', segment: 'Office'}, {name: 'Grill', segment: 'Restaurant'},
        {name: 'Bakery', segment: 'Cafe'}, {name: 'Inn', segment: 'Hotel'}, {name: 'Kitchen', segment: 'Restaurant'},
        {name: 'Studio', segment: 'Office'}, {name: 'Tea Room', segment: 'Cafe'},
        {name: 'Espresso Bar', segment: 'Cafe'}, {name: 'Consulting', segment: 'Office'}
    ]) AS trade
    FROM range(1, customers_by(today()) + 1)
)
ORDER BY id;

-- Most popular first.
INSERT INTO products VALUES
    (1, 'Glass Carafe', 'Equipment', 54.00, 27.50),
    (2, 'House Blend', 'Coffee', 24.50, 13.20),
    (3, 'Espresso Roast', 'Coffee', 28.00, 14.90),
    (4, 'Paper Cups', 'Supplies', 16.90, 11.40),
    (5, 'Single Origin', 'Coffee', 36.00, 21.75),
    (6, 'Oat Milk', 'Supplies', 21.60, 16.10),
    (7, 'Breakfast Tea', 'Tea', 14.25, 5.80),
    (8, 'Decaf Blend', 'Coffee', 26.50, 15.35),
    (9, 'Filter Papers', 'Supplies', 8.75, 3.10),
    (10, 'Green Tea', 'Tea', 17.40, 7.65),
    (11, 'Vanilla Syrup', 'Supplies', 11.20, 4.95),
    (12, 'Chai Mix', 'Tea', 19.80, 9.25),
    (13, 'Milk Pitcher', 'Equipment', 22.00, 10.60),
    (14, 'Gooseneck Kettle', 'Equipment', 64.00, 39.00),
    (15, 'Burr Grinder', 'Equipment', 119.00, 78.00);

-- Growth and season set a month's orders, which its days then share. A month with an extra
-- weekend is therefore no worse than its neighbours, and May's dip has only one cause.
CREATE TEMP TABLE calendar AS
WITH days AS (
    SELECT
        founded() + range::INTEGER AS day,
        date_diff('month', founded(), day) AS age,
        (400 + 19 * age) * [0.86, 0.9, 0.98, 1.0, 0.99, 0.97, 0.88, 0.84, 1.02, 1.1, 1.24, 1.3][month(day)] AS monthly,
        [12, 12, 11, 11, 10, 5, 4][isodow(day)] * (90 + roll('busy', day, 21)) AS weight
    FROM range(last_day(today()) - founded() + 1)
),
counted AS (
    SELECT day, round(monthly * weight / sum(weight) OVER (PARTITION BY age))::INTEGER AS orders FROM days
)
SELECT day, orders, (sum(orders) OVER (ORDER BY day) - orders + 1)::INTEGER AS first_id FROM counted;

CREATE TEMP TABLE placed AS
WITH numbered AS (
    SELECT day, unnest(range(first_id, first_id + orders)) AS id
    FROM calendar
    WHERE day BETWEEN date_trunc('month', today()) - INTERVAL 3 YEAR AND today()
),
-- The power makes long-standing customers the biggest.
drawn AS (SELECT *, 1 + floor(chance('customer', id) ** 1.3 * customers_by(day)) AS buyer FROM numbered)
SELECT
    id,
    buyer - (buyer % 29 = 0)::INTEGER AS customer_id,  -- Some sign up and never order.
    day AS ordered_at,
    CASE WHEN chance('cancelled', id) < 0.04 THEN 'cancelled' ELSE 'paid' END AS status,
    pick('channel', id, ['web', 'web', 'web', 'web', 'app', 'app', 'phone']) AS channel,
    CASE WHEN chance('discounted', id) < 0.15 THEN pick('coupon', id, ['SAVE5', 'SAVE5', 'LOYAL10', 'PROMO20']) END
        AS coupon
FROM drawn;

CREATE TEMP TABLE lines AS
WITH chosen AS (
    SELECT DISTINCT order_id, coupon, 1 + floor(chance('product', (order_id, line)) ** 1.8 * 15) AS product_id
    FROM (SELECT id AS order_id, coupon, unnest(range(pick('lines', id, [1, 1, 2, 2, 3]))) AS line FROM placed)
)
SELECT
    order_id,
    products.id AS product_id,
    1 + roll('quantity', (order_id, products.id), CASE WHEN price > 60 THEN 2 ELSE 6 END) AS quantity,
    round(
        quantity * price * CASE coupon WHEN 'SAVE5' THEN 0.95 WHEN 'LOYAL10' THEN 0.9 WHEN 'PROMO20' THEN 0.8 ELSE 1 END,
        2
    ) AS amount
FROM chosen JOIN products ON products.id = chosen.product_id;

INSERT INTO orders
SELECT placed.*, totals.amount
FROM placed JOIN (SELECT order_id AS id, sum(amount) AS amount FROM lines GROUP BY order_id) AS totals USING (id)
ORDER BY id;

INSERT INTO items SELECT * FROM lines ORDER BY order_id, product_id;

-- The anomaly: in the latest complete May, six weeks of Glass Carafes sent to the North come back broken.
CREATE TEMP MACRO may_day(n) AS make_date(year(today() - INTERVAL 5 MONTH), 5, n);

INSERT INTO refunds
WITH sold AS (
    SELECT
        order_id,
        product_id,
        items.amount,
        ordered_at,
        (order_id, product_id) AS item,
        product_id = 1 AND region = 'North' AND ordered_at BETWEEN may_day(1) - 22 AND may_day(23)
            AND chance('broken', item) < 0.9 AS broken
    FROM items
    JOIN orders ON orders.id = order_id
    JOIN customers ON customers.id = customer_id
    WHERE status = 'paid'
),
returned AS (
    SELECT
        order_id,
        product_id,
        CASE
            WHEN broken THEN greatest(ordered_at + 2, may_day(2) + roll('noticed', item, 18)) + roll('wait', item, 7)
            ELSE ordered_at + 2 + roll('wait', item, 20)
        END AS refunded_at,
        CASE
            WHEN broken THEN 'damaged in transit'
            ELSE pick('reason', item, [
                'not needed', 'not needed', 'not needed', 'wrong item', 'wrong item', 'late delivery',
                'late delivery', 'poor quality', 'damaged in transit', NULL
            ])
        END AS reason,
        amount
    FROM sold
    WHERE broken OR chance('refunded', item) < 0.02
)
SELECT row_number() OVER (ORDER BY refunded_at, order_id, product_id) AS id, *
FROM returned
WHERE refunded_at <= today()
ORDER BY id;
