# The space behind `askwell demo`, and a model for your own. Only name, data and tables are required.
name: demo
description: Three years of sales at a wholesaler of coffee and cafe equipment.
data: demo.duckdb  # Relative to this file. `askwell demo` builds it.
timezone: UTC

# Only these tables can be queried. Describe what a name does not already say.
tables:
  customers:
    description: One row per business that has an account.
    columns:
      region: {description: "North, South, East or West", synonyms: [area]}
      segment: {description: "Cafe, Restaurant, Hotel or Office; NULL if unknown"}
      bank_account: {hidden: true}  # Neither people nor the model can see or query it.
  products:
    description: The catalog.
    columns:
      category: {description: "Coffee, Tea, Equipment or Supplies"}
      price: {description: List price per unit}
      cost: {description: Our cost per unit}
  orders:
    description: One row per order.
    columns:
      status: {description: paid or cancelled}
      channel: {description: "web, app or phone"}
      coupon: {description: NULL if none was used, synonyms: [discount code]}
      amount: {description: Sum of its items}
  items:
    description: One row per product in an order.
    columns:
      amount: {description: Line total after any coupon}
  refunds:
    description: One row per refunded item.
    columns:
      reason: {description: NULL if none was given}

joins:  # Many to one.
  - {from: orders.customer_id, to: customers.id}
  - {from: items.order_id, to: orders.id}
  - {from: items.product_id, to: products.id}
  - {from: refunds.order_id, to: orders.id}
  - {from: refunds.product_id, to: products.id}

instructions: |
  Money is in US dollars. Order counts include cancelled orders; revenue and units do not.
  Net revenue is revenue (by ordered_at) minus refunded amount (by refunded_at), each summed on its own.
  Never sum orders.amount after joining items or refunds.
  "Last month" and "last year" are calendar periods. A month named without a year is the latest complete one.

definitions:
  - name: revenue
    sql: sum(orders.amount) FILTER (WHERE orders.status = 'paid')
    synonyms: [sales]
  - name: product revenue
    sql: sum(items.amount) FILTER (WHERE orders.status = 'paid')
    synonyms: [category revenue]
  - name: units sold
    sql: sum(items.quantity) FILTER (WHERE orders.status = 'paid')
  - name: average order value
    sql: avg(orders.amount) FILTER (WHERE orders.status = 'paid')
    synonyms: [AOV]
  - name: refunded amount
    sql: sum(refunds.amount)

# Verified queries. One of these questions runs as saved, with no model; similar questions learn from them.
examples:
  - question: What was revenue last month?
    sql: |
      SELECT sum(amount) AS revenue
      FROM orders
      WHERE status = 'paid'
        AND date_trunc('month', ordered_at) = date_trunc('month', current_date - INTERVAL 1 MONTH)
  - question: How many customers do we have?
    sql: SELECT count(*) AS customers FROM customers
  - question: What is revenue by region?
    sql: |
      SELECT c.region, sum(o.amount) AS revenue
      FROM orders o JOIN customers c ON c.id = o.customer_id
      WHERE o.status = 'paid'
      GROUP BY c.region
      ORDER BY revenue DESC
  - question: What is the average order value by channel?
    sql: |
      SELECT channel, round(avg(amount), 2) AS average_order_value
      FROM orders
      WHERE status = 'paid'
      GROUP BY channel
      ORDER BY average_order_value DESC
  - question: What are our top 5 products by revenue?
    sql: |
      SELECT p.name AS product, sum(i.amount) AS revenue
      FROM items i JOIN orders o ON o.id = i.order_id JOIN products p ON p.id = i.product_id
      WHERE o.status = 'paid'
      GROUP BY p.name
      ORDER BY revenue DESC
      LIMIT 5
  - question: Show net revenue by month for the last 12 months
    sql: |
      WITH movements AS (
        SELECT ordered_at AS day, amount FROM orders WHERE status = 'paid'
        UNION ALL
        SELECT refunded_at, -amount FROM refunds
      )
      SELECT CAST(date_trunc('month', day) AS DATE) AS month, sum(amount) AS net_revenue
      FROM movements
      WHERE day >= date_trunc('month', current_date) - INTERVAL 12 MONTH AND day < date_trunc('month', current_date)
      GROUP BY 1
      ORDER BY 1
  - question: Show daily orders for the last 90 days
    sql: |
      SELECT ordered_at AS day, count(*) AS orders
      FROM orders
      WHERE ordered_at > current_date - INTERVAL 90 DAY
      GROUP BY ordered_at
      ORDER BY ordered_at
  - question: What were the biggest causes of refunds in May?
    sql: |
      SELECT c.region, p.name AS product, r.reason, count(*) AS refunds, sum(r.amount) AS refunded_amount
      FROM refunds r
      JOIN orders o ON o.id = r.order_id
      JOIN customers c ON c.id = o.customer_id
      JOIN products p ON p.id = r.product_id
      WHERE month(r.refunded_at) = 5 AND year(r.refunded_at) = year(current_date - INTERVAL 5 MONTH)
      GROUP BY c.region, p.name, r.reason
      ORDER BY refunded_amount DESC
      LIMIT 5

  # {name} in the question is bound to :name in the SQL.
  - question: How many orders came from {region}?
    sql: |
      SELECT count(*) AS orders
      FROM orders o JOIN customers c ON c.id = o.customer_id
      WHERE c.region = :region
  - question: Who are our top {count} customers?
    sql: |
      SELECT c.name AS customer, sum(o.amount) AS revenue
      FROM orders o JOIN customers c ON c.id = o.customer_id
      WHERE o.status = 'paid'
      GROUP BY c.id, c.name
      ORDER BY revenue DESC
      LIMIT :count
  - question: What was revenue by category in {year}?
    sql: |
      SELECT p.category, sum(i.amount) AS revenue
      FROM items i JOIN orders o ON o.id = i.order_id JOIN products p ON p.id = i.product_id
      WHERE o.status = 'paid' AND year(o.ordered_at) = :year
      GROUP BY p.category
      ORDER BY revenue DESC
  - question: How many orders were placed on {day}?
    sql: SELECT count(*) AS orders FROM orders o WHERE o.ordered_at = :day

sample_questions:
  - What was revenue last month?
  - What is revenue by region?
  - What are our top 5 products by revenue?
  - Show net revenue by month for the last 12 months
  - What were the biggest causes of refunds in May?

# Questions with known answers, easy to hard, to measure the space by. The answering model never sees them.
benchmarks:
  - question: How many customers do we have?
    phrasings: [Customer count]
    sql: SELECT count(*) FROM customers
  - question: How many products are in the catalog?
    sql: SELECT count(*) FROM products
  - question: How many orders were cancelled?
    phrasings: [Number of cancelled orders]
    sql: SELECT count(*) FROM orders WHERE status = 'cancelled'
  - question: What is our total revenue?
    phrasings: [All-time sales]
    sql: SELECT sum(amount) FROM orders WHERE status = 'paid'
  - question: How much money have we refunded in total?
    sql: SELECT sum(amount) FROM refunds
  - question: What is the list price of the Burr Grinder?
    sql: SELECT price FROM products WHERE name = 'Burr Grinder'
  - question: List the names of the products in the Tea category.
    sql: SELECT name FROM products WHERE category = 'Tea'
  - question: How many customers are in each region?
    sql: SELECT region, count(*) FROM customers GROUP BY region
  - question: How many orders came through each channel?
    sql: SELECT channel, count(*) FROM orders GROUP BY channel
  - question: How many orders used a coupon?
    phrasings: ["How many orders had a discount code?"]
    sql: SELECT count(coupon) FROM orders
  - question: How many customers have an unknown segment?
    sql: SELECT count(*) FROM customers WHERE segment IS NULL
  - question: What is our average order value?
    phrasings: ["What is our AOV?"]
    sql: SELECT avg(amount) FROM orders WHERE status = 'paid'
  - question: What was revenue last month?
    sql: |
      SELECT sum(amount) FROM orders
      WHERE status = 'paid' AND date_trunc('month', ordered_at) = date_trunc('month', current_date - INTERVAL 1 MONTH)
  - question: How many orders were placed yesterday?
    sql: SELECT count(*) FROM orders WHERE ordered_at = current_date - INTERVAL 1 DAY
  - question: How many customers signed up last year?
    sql: SELECT count(*) FROM customers WHERE year(signed_up_at) = year(current_date) - 1
  - question: What was revenue in each quarter (1 to 4) of last year?
    sql: |
      SELECT quarter(ordered_at), sum(amount) FROM orders
      WHERE status = 'paid' AND year(ordered_at) = year(current_date) - 1
      GROUP BY 1
  - question: What is revenue by region?
    sql: |
      SELECT c.region, sum(o.amount) FROM orders o JOIN customers c ON c.id = o.customer_id
      WHERE o.status = 'paid'
      GROUP BY c.region
  - question: How much revenue came from the Hotel segment in the West?
    sql: |
      SELECT sum(o.amount) FROM orders o JOIN customers c ON c.id = o.customer_id
      WHERE o.status = 'paid' AND c.segment = 'Hotel' AND c.region = 'West'
  - question: How many units of House Blend have we sold?
    sql: |
      SELECT sum(i.quantity) FROM items i JOIN orders o ON o.id = i.order_id JOIN products p ON p.id = i.product_id
      WHERE o.status = 'paid' AND p.name = 'House Blend'
  - question: What is the refunded amount for each product category?
    sql: SELECT p.category, sum(r.amount) FROM refunds r JOIN products p ON p.id = r.product_id GROUP BY p.category
  - question: Show the name and revenue of the 3 products with the lowest revenue.
    sql: |
      SELECT p.name, sum(i.amount) AS revenue
      FROM items i JOIN orders o ON o.id = i.order_id JOIN products p ON p.id = i.product_id
      WHERE o.status = 'paid'
      GROUP BY p.name ORDER BY revenue LIMIT 3
  - question: Show the name and revenue of last year's top 3 customers in the South.
    sql: |
      SELECT c.name, sum(o.amount) AS revenue FROM orders o JOIN customers c ON c.id = o.customer_id
      WHERE o.status = 'paid' AND c.region = 'South' AND year(o.ordered_at) = year(current_date) - 1
      GROUP BY c.id, c.name ORDER BY revenue DESC LIMIT 3
  - question: What percentage of all orders are cancelled?
    sql: SELECT 100.0 * count(*) FILTER (WHERE status = 'cancelled') / count(*) FROM orders
  - question: How many customers have never placed an order?
    sql: SELECT count(*) FROM customers WHERE id NOT IN (SELECT customer_id FROM orders)
  - question: How many orders have had at least one refund?
    sql: SELECT count(DISTINCT order_id) FROM refunds
  - question: How many orders contain both House Blend and Paper Cups?
    sql: |
      SELECT count(*) FROM (
        SELECT i.order_id FROM items i JOIN products p ON p.id = i.product_id
        WHERE p.name IN ('House Blend', 'Paper Cups')
        GROUP BY i.order_id HAVING count(*) = 2
      ) AS pairs
  - question: What is the total amount of the paid orders that include any Coffee product, counting each order whole?
    sql: |
      SELECT sum(amount) FROM orders
      WHERE status = 'paid'
        AND id IN (SELECT i.order_id FROM items i JOIN products p ON p.id = i.product_id WHERE p.category = 'Coffee')
  - question: What was net revenue last year?
    sql: |
      SELECT
        (SELECT sum(amount) FROM orders WHERE status = 'paid' AND year(ordered_at) = year(current_date) - 1)
        - (SELECT sum(amount) FROM refunds WHERE year(refunded_at) = year(current_date) - 1)
  - question: By what percentage did revenue grow last year over the year before? Give just the percentage.
    sql: |
      SELECT 100.0 * sum(amount) FILTER (WHERE year(ordered_at) = year(current_date) - 1)
        / sum(amount) FILTER (WHERE year(ordered_at) = year(current_date) - 2) - 100
      FROM orders WHERE status = 'paid'
  - question: For each region, show the name and revenue of its top customer by revenue.
    sql: |
      SELECT region, name, revenue FROM (
        SELECT c.region, c.name, sum(o.amount) AS revenue,
          rank() OVER (PARTITION BY c.region ORDER BY sum(o.amount) DESC) AS place
        FROM orders o JOIN customers c ON c.id = o.customer_id
        WHERE o.status = 'paid'
        GROUP BY c.id, c.region, c.name
      ) AS ranked
      WHERE place = 1
  - question: Why did net revenue fall in May?
    mode: agent
    note: Blames a wave of refunds rather than fewer orders, and names the North, the Glass Carafe and damage in transit.
  - question: Is our business seasonal, and is it growing?
    mode: agent
    note: >-
      Says that sales peak in November and December, dip in July and August or in January, and grow from year
      to year. Does not mistake a partial month or year for a decline.

# In Slack, nobody can use a space until it says who may, and where.
# channels: [C0123456789]  # Ids or "#names". Everyone in them sees the answers.
# access:
#   ask: [everyone]
#   edit: [U0EDITOR]
#   manage: [U0MANAGER]
