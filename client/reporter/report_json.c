/* The report as JSON. Its keys never change. */
#include "client/reporter/report.h"
#include "core/util/clock.h"

static json_t *seconds(uint64_t nanoseconds)
{
	return omr_json_time(nanoseconds, OMR_SECOND);
}

/* Merges `more` into `object`. Takes ownership of both, and returns NULL if either is NULL. */
static json_t *joined(json_t *object, json_t *more)
{
	if (json_object_update_new(object, more) == 0)
		return object;
	json_decref(object);
	return NULL;
}

static json_t *describe_stats(const struct omr_timeline_stats *stats)
{
	return json_pack("{so so so so so so so}",				    //
			 "launches", omr_json_count(stats->launches),		    //
			 "kernel_seconds", seconds(stats->time[OMR_TRACK_KERNELS]), //
			 "upload_seconds", seconds(stats->time[OMR_TRACK_UP]),	    //
			 "download_seconds", seconds(stats->time[OMR_TRACK_DOWN]),  //
			 "bytes_mapped_to", omr_json_count(stats->mapped_to),	    //
			 "bytes_mapped_from", omr_json_count(stats->mapped_from),   //
			 "image_bytes", omr_json_count(stats->images));
}

static json_t *list_devices(const struct omr_summary *summary)
{
	json_t *list = json_array();

	for (uint32_t i = 0; i < summary->device_count; i++) {
		const struct omr_timeline *device = &summary->devices[i];
		json_t *identity = json_pack("{si so}", "number", device->device, "name",
					     omr_json_string(&device->name));

		list = omr_json_append(list, joined(identity, describe_stats(&device->stats)));
	}
	return list;
}

static json_t *list_variables(const struct omr_wait_site *site)
{
	json_t *list = json_array();

	for (size_t i = 0; i < site->variables.count; i++) {
		const struct omr_site_variable *variable = &site->variables.at[i];

		list = omr_json_append(list,
				       json_pack("{so so sb sb}",				//
						 "name", omr_json_string(&variable->name),	//
						 "bytes", omr_json_count(variable->info.bytes), //
						 "implicit", variable->info.is_implicit,	//
						 "changed", variable->info.has_changed));
	}
	return list;
}

static json_t *describe_site(const struct omr_summary *summary, const struct omr_wait_site *site)
{
	const struct omr_wait_totals *totals = &site->totals;

	return json_pack("{so ss so so so so so so so so}",		     //
			 "place", omr_json_string(&site->location),	     //
			 "reason", omr_wait_reasons[site->reason].word,	     //
			 "count", omr_json_count(totals->count),	     //
			 "seconds", seconds(totals->time),		     //
			 "kernel_seconds", seconds(totals->kernels),	     //
			 "upload_seconds", seconds(totals->upload),	     //
			 "outage_seconds", seconds(totals->outage),	     //
			 "variables", list_variables(site),		     //
			 "silent_call", omr_json_string(&site->silent_call), //
			 "remedy", omr_json_text(omr_summary_remedy(summary, site).text));
}

static json_t *size_or_null(const struct omr_kernel_row *row, uint64_t size)
{
	return row->teams ? omr_json_count(size) : json_null();
}

static json_t *list_kernels(const struct omr_kernel_table *table)
{
	json_t *list = json_array();

	for (size_t i = 0; i < table->rows.count; i++) {
		const struct omr_kernel_row *row = table->rows.at[i];

		list = omr_json_append(list, json_pack("{so so so so so so so}",		  //
						       "name", omr_json_string(&row->name),	  //
						       "place", omr_json_string(&row->location),  //
						       "launches", omr_json_count(row->launches), //
						       "seconds", seconds(row->time),		  //
						       "mean_seconds",
						       seconds(row->time / row->launches),     //
						       "teams", size_or_null(row, row->teams), //
						       "threads", size_or_null(row, row->threads)));
	}
	return list;
}

static json_t *list_sites(const struct omr_summary *summary)
{
	json_t *list = json_array();

	for (size_t i = 0; i < summary->sites.count; i++)
		list = omr_json_append(list, describe_site(summary, summary->sites.at[i]));
	return list;
}

json_t *omr_report_json(const struct omr_summary *summary, uint32_t process)
{
	const struct omr_run_stats *totals = &summary->totals;
	struct omr_timeline_stats stats = omr_summary_total_stats(summary);
	json_t *run = json_pack("{so si so so so so so}",				 //
				"program", omr_json_string(&summary->program),		 //
				"process", process,					 //
				"run_seconds", seconds(summary->ended - summary->began), //
				"wait_seconds", seconds(totals->waited),		 //
				"round_trip_seconds", seconds(totals->round_trip),	 //
				"bytes_sent", omr_json_count(totals->sent),		 //
				"bytes_received", omr_json_count(totals->received));

	return joined(joined(run, describe_stats(&stats)),
		      json_pack("{so so so so}", //
				"rank",
				summary->start.rank < 0 ? json_null()
							: json_integer(summary->start.rank), //
				"devices", list_devices(summary),			     //
				"waits", list_sites(summary),				     //
				"kernels", list_kernels(&summary->kernels)));
}
