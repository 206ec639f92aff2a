#include "service/stacks/prices.h"

#include "model/price_list.h"
#include "store/plans.h"
#include "store/tasks.h"
#include "support/bounds.h"
#include "support/list.h"
#include "support/text.h"

static PriceList *load(const Config *config, GError **error)
{
    g_autofree char *text = text_read_file(config->price_file, MAX_PRICE_LIST_BYTES, error);
    return text ? price_list_parse(text, config->price_file, error) : NULL;
}

static json_t *view_billing(const Price *price)
{
    json_t *view =
        json_pack("{ss ss*}", "charge_mode", price->charge_mode, "period_type", price->period_type);
    if (price->period_type)
        json_put_int(view, "period_count", price->period_count);
    return view;
}

static json_t *price_item(const PriceList *list, const json_t *entry, const char *region)
{
    const json_t *item = json_field(entry, "item");
    Price price;
    g_autoptr(GError) reason = NULL;
    bool priced =
        list ? price_list_find(list, entry, region, &price, &reason)
             : fail(&reason, ERR_INVALID,
                    "there is no price list; the operator names one as prices.file in config.yaml");
    json_t *view = json_pack(
        "{ss* ss* ss* ss* sb}", "resource_type", json_text(item, "resource_type"), "resource_name",
        json_text(item, "resource_name"), "index", json_text(item, "index"), "module_address",
        json_text(entry, "module_address"), "supported", priced);
    if (!priced) {
        json_put_text(view, "unsupported_message", reason->message);
        return view;
    }
    json_t *shown = view_billing(&price);
    double amount = price_rounded(price.amount);
    json_object_update_new(shown, json_pack("{sf sf sf}", "sale_price", amount, "original_price",
                                            amount, "discount", 0.0));
    json_object_set_new(view, "resource_price", json_pack("[o]", shown));
    return view;
}

static bool is_addition(const json_t *entry)
{
    return g_str_equal(json_text_or(entry, "action", ""), "create");
}

json_t *prices_for_items(const Call *call, const json_t *items, GError **error)
{
    const Config *config = call->home->config;
    g_autoptr(PriceList) list = config->price_file ? load(config, error) : NULL;
    if (config->price_file && !list) {
        g_prefix_error(error, "the price list cannot be used: ");
        return NULL;
    }
    json_t *views = json_array();
    JSON_EACH (entry, items)
        if (is_addition(entry))
            json_array_append_new(views, price_item(list, entry, call->region));
    return json_pack("{ss so}", "currency", config->currency, "items", views);
}

static void add_to_totals(json_t *totals, const Price *price)
{
    g_autofree char *key = g_strdup_printf("%s %d", price->period_type, price->period_count);
    if (!json_field(totals, key))
        json_object_set_new(totals, key, view_billing(price));
    json_t *total = json_field(totals, key);
    json_object_set_new(total, "price",
                        json_real(json_number_value(json_field(total, "price")) + price->amount));
}

json_t *prices_for_preview(Call *call, const Operation *preview)
{
    const Config *config = call->home->config;
    if (!config->price_file || preview->kind != KIND_PREVIEW)
        return NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(PriceList) list = load(config, &error);
    if (!list)
        return json_pack("{ss?}", "problem", error->message);
    g_autoptr(json_t) by_billing = json_object();
    int unpriced = 0;
    g_autoptr(GPtrArray) plans = plans_with_changes(call->store, preview->id);
    FOR_EACH (const Plan, plan, plans) {
        g_autoptr(Task) task = tasks_get(call->store, plan->task_id);
        g_autoptr(json_t) changes = task ? plans_changes(call->store, plan->task_id) : NULL;
        JSON_EACH (entry, changes) {
            Price price = {0};
            unpriced += task && is_addition(entry) &&
                        !price_list_find(list, entry, task->region, &price, NULL);
            if (price.period_type)
                add_to_totals(by_billing, &price);
        }
    }
    json_t *totals = json_array();
    JSON_EACH_FIELD (key, total, by_billing) {
        json_object_set_new(
            total, "price",
            json_real(price_rounded(json_number_value(json_field(total, "price")))));
        json_array_append(totals, total);
    }
    return json_pack("{ss so si}", "currency", config->currency, "totals", totals, "unpriced_count",
                     unpriced);
}
