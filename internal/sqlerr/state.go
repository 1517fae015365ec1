package sqlerr

// State returns the SQLSTATE that MySQL sends with the number.
func (c Code) State() string {
	switch c {
	case ErrTooFewFields, ErrTooManyFields, ErrDataTruncated, ErrSignalWarn:
		return "01000"
	case ErrSPFetchNoData, ErrSignalNotFound:
		return "02000"
	case ErrTooManyConnections:
		return "08004"
	case ErrQueryInterrupted:
		return "70100"
	case ErrTooManyPrepared, ErrClientLocalFilesDisabled, ErrSpatialCannotHaveNull, ErrFunctionNameCollision:
		return "42000"
	case ErrServerShutdown, ErrNetPacketTooLarge, ErrUnknownCommand:
		return "08S01"
	case ErrSPBadStatement, ErrSPNoResultSet, ErrAlterNotSupported, ErrAlterAlgorithmNotSupported:
		return "0A000"
	case ErrResignalWithoutActiveHandler:
		return "0K000"
	case ErrSPCaseNotFound:
		return "20000"
	case ErrColumnCountsDiffer, ErrOperandColumns, ErrSubqueryTooManyRows:
		return "21000"
	case ErrWrongValueCount:
		return "21S01"
	case ErrDataTooLong:
		return "22001"
	case ErrColumnOutOfRange, ErrCannotCreateGeometryObject, ErrOutOfRange, ErrNonpositiveRadius:
		return "22003"
	case ErrInvalidUseOfNull, ErrNullToNotNull:
		return "22004"
	case ErrTruncatedWrongValue, ErrIllegalValueForType:
		return "22007"
	case ErrDivisionByZero:
		return "22012"
	case ErrInvalidJSONValueForCast:
		return "22018"
	case ErrGISInvalidData:
		return "22023"
	case ErrInvalidJSONText, ErrInvalidJSONTextInParam, ErrInvalidJSONCharset, ErrInvalidTypeForJSON,
		ErrJSONDocumentTooDeep, ErrJSONDocumentNullKey:
		return "22032"
	case ErrMissingJSONTableValue:
		return "22035"
	case ErrLongitudeOutOfRange:
		return "22S02"
	case ErrLatitudeOutOfRange:
		return "22S03"
	case ErrBadNull, ErrAmbiguousColumn, ErrDupEntry, ErrNoReferencedRow, ErrRowIsReferenced:
		return "23000"
	case ErrSPCursorAlreadyOpen, ErrSPCursorNotOpen:
		return "24000"
	case ErrCannotChangeTxCharacteristics:
		return "25001"
	case ErrReadOnlyTransaction:
		return "25006"
	case ErrSPNoRecursiveCreate:
		return "2F003"
	case ErrSPEndedWithoutReturn:
		return "2F005"
	case ErrNoDBSelected:
		return "3D000"
	case ErrDeadlock:
		return "40001"
	case ErrDBAccessDenied, ErrUnknownDB, ErrWrongFieldWithGroup, ErrWrongGroupField, ErrTooLongIdent, ErrDupKeyName,
		ErrWrongFieldSpec, ErrSyntax, ErrEmptyQuery, ErrDupAlias, ErrInvalidDefault, ErrMultiplePriKey, ErrTooManyKeys,
		ErrTooManyKeyParts, ErrTooLongKey, ErrUnknownKeyColumn, ErrTooBigColumnLength, ErrWrongAutoKey,
		ErrWrongFieldTerminators, ErrCannotRemoveAllFields, ErrCannotDropFieldOrKey, ErrBlobCannotHaveDefault,
		ErrWrongDBName, ErrWrongTableName, ErrFieldSpecifiedTwice, ErrTableMustHaveColumns, ErrUnknownCharacterSet,
		ErrRowTooLarge, ErrAggregateWithoutGroupBy, ErrWrongColumnName, ErrBlobKeyWithoutLength,
		ErrPrimaryCannotHaveNull, ErrTooManyRows, ErrUnknownKey, ErrWrongValueForVar, ErrWrongTypeForVar,
		ErrNotSupported, ErrWrongFKDef, ErrDerivedMustHaveAlias, ErrTableNameNotAllowedHere,
		ErrCollationCharsetMismatch, ErrWrongNameForIndex, ErrSPAlreadyExists, ErrNoSuchRoutine, ErrSPUnknownLabel,
		ErrSPLabelRedefine, ErrSPLabelMismatch, ErrSPBadReturn, ErrSPWrongNoOfArgs, ErrSPCondMismatch, ErrSPNoReturn,
		ErrSPCursorMismatch, ErrSPUndeclaredVar, ErrSPDupParam, ErrSPDupVar, ErrSPDupCond, ErrSPDupCursor,
		ErrSPVariableAfterCursor, ErrSPCursorAfterHandler, ErrSPBadSQLState, ErrSPDupHandler, ErrSPNotVarArg,
		ErrTooBigScale, ErrTooBigPrecision, ErrScaleAbovePrecision, ErrTooBigDisplayWidth, ErrWrongArgumentCount,
		ErrSpatialMustHaveGeomCol, ErrTruncateIllegalFK, ErrInvalidJSONPath, ErrInvalidJSONPathWildcard,
		ErrJSONUsedAsKey, ErrJSONVacuousPath, ErrJSONBadOneOrAllArg, ErrInvalidJSONPathArrayCell:
		return "42000"
	case ErrTableExists:
		return "42S01"
	case ErrBadTable, ErrUnknownTableInClause, ErrNoSuchTable:
		return "42S02"
	case ErrDupColumnName:
		return "42S21"
	case ErrUnknownColumn, ErrIllegalReference:
		return "42S22"
	case ErrOutOfMemory:
		return "HY001"
	case ErrSRSNotFound:
		return "SR001"
	}
	return "HY000"
}
