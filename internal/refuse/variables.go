package refuse

import (
	"slices"
	"strings"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
)

// foreignVariables are the system variables that Firn knows from other servers and versions, and MySQL 8.4 lacks.
var foreignVariables = strings.Fields(`
	authentication_windows_log_level authentication_windows_use_principal_name avoid_temporal_upgrade
	check_constraint_checks debug_sync default_authentication_plugin disable_merge_join gtid_domain_id gtid_seq_no
	inmemory_joins internal_tmp_disk_storage_engine join_complexity_limit lock_warnings log_syslog log_syslog_facility
	log_syslog_include_pid log_syslog_tag mecab_rc_file metadata_locks_cache_size metadata_locks_hash_instances
	myisam_repair_threads named_pipe named_pipe_full_access_group ndbinfo_version new old query_cache_size
	query_cache_type regexp_buffer_size shared_memory shared_memory_base_name show_external_procedures
	show_old_temporals skip_parallel_replication sql_if_exists strict_mysql_compatibility
	system_versioning_insert_history thread_pool_algorithm thread_pool_high_priority_connection
	thread_pool_max_active_query_threads thread_pool_max_unused_threads thread_pool_prio_kickup_timer thread_pool_size
	thread_pool_stall_limit tx_isolation tx_read_only uptime validate_user_plugins`)

func isSystem(v dialect.Variable) bool { return v.Scope != dialect.User && v.Scope != dialect.NewRow }

// checkVariable leaves firn_mysql_only itself, so that a test can turn it off for its own set-up.
func (c *checker) checkVariable(v dialect.Variable) {
	isFirns := strings.HasPrefix(v.Name, "firn_") && v.Name != "firn_mysql_only"
	mayBeLocal := v.Scope == dialect.Bare && slices.Contains([]string{"new", "old", "uptime"}, v.Name) // to a routine
	if isSystem(v) && !mayBeLocal && (isFirns || slices.Contains(foreignVariables, v.Name)) {
		c.fail(sqlerr.UnknownVariable(v.Name))
	}
}

func (c *checker) checkSettable(v dialect.Variable) {
	if isSystem(v) && v.Scope != dialect.Global && v.Name == "max_allowed_packet" {
		c.fail(sqlerr.ErrVariableIsReadOnly.New(
			"SESSION variable '%s' is read-only. Use SET GLOBAL to assign the value", v.Name))
	}
}
